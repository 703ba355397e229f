# accelerate launch train.py recipe=simcse-supervised data.path=my_exports/
#
# Supervised SimCSE (Gao, Yao and Chen, 2021) on pairs that the records hold: here, each title and its abstract.
# train.anchor, train.positive and train.negative name other columns. docs/recipes.md has the method.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  pairs: given
  anchor: title
  positive: abstract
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
