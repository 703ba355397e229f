# accelerate launch train.py recipe=domain data.path=my_exports/
#
# Label-free tuning for any corpus, English or Chinese. The encoder's top layers learn to find a text from a part of it,
# and a layer after them learns the corpus's topics. docs/domain.md has the method and its measurements.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  view: parts
  loss: nt_xent
  topic_share: 0.55
  layers: 2
  dropout: 0
  temperature: 0.05
  batch_size: 32
  max_length: 64
  warmup: 0.1
  # 160 steps at 3e-4, or as few as 80 on a small corpus. On abstracts, the English default model needs only 64,
  # at half that rate. Titles alone get 1, which leaves the work to the topic layer.
  max_steps: auto
  learning_rate: auto

cluster:
  space: topics
  k: auto
  max_k: 100
  runs: 5
  map_size: 5000

select:
  by: topic_silhouette
  sample_size: 1200
