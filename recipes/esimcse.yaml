# accelerate launch train.py recipe=esimcse data.path=my_exports/
#
# ESimCSE: SimCSE with repeated sub-words in one view, and a queue of earlier texts as negatives.
# docs/recipes.md has the method.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  repeat_rate: 0.32
  queue_size: 160
  momentum: 0.995
  dropout: 0.1
  temperature: 0.05
  batch_size: 64
  max_length: 32
  learning_rate: 3.0e-5
  epochs: 1

cluster:
  space: topics
  max_k: 100
  runs: 5
  map_size: 5000

select:
  by: topic_silhouette
