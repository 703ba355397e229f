# accelerate launch train.py recipe=domain data.path=my_exports/
#
# Label-free tuning for any corpus, English or Chinese. The encoder's top layers learn the corpus's topic space.
# docs/domain.md has the method and its measurements.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  pairs: neighbours
  view: scattered
  loss: soft_info_nce
  layers: 2
  dropout: 0
  temperature: 0.2
  batch_size: 64
  max_length: 32
  learning_rate: 5.0e-4
  warmup: 0.1
  max_steps: 300
  evaluations: 3

cluster:
  space: topics
  k: auto
  max_k: 100
  runs: 5
  map_size: 5000

select:
  by: topic_silhouette
  sample_size: 2000
