# accelerate launch train.py recipe=scl data.path=my_exports/
#
# SCL (Shi and Wang, 2020): two altered copies of a text are a pair. docs/recipes.md has the method.
# train.augment=both or train.augment=paraphrase adds back-translation, which downloads translation models.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  augment: mask
  mask_rate: 0.15
  stop_words: remove
  loss: nt_xent
  temperature: 0.5
  dropout: 0.1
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
