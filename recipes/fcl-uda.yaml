# accelerate launch train.py recipe=fcl-uda data.path=patents.csv data.label=class
#
# FCL with UDA (Shi and Wang, 2020): three altered copies of any text must also predict its class.
# train.augment=paraphrase makes them by back-translation, as the paper does. docs/recipes.md has the method.

model:
  name: auto-small  # a MiniLM that reads the corpus's language
  max_length: 128

train:
  pairs: classmates
  label_share: auto  # all of a partly filled column, a tenth of a full one
  loss: nt_xent
  temperature: 0.2
  layers: 2  # few labels are soon learnt by heart
  dropout: 0
  batch_size: 64
  max_length: 32
  learning_rate: 2.0e-4
  warmup: 0.1
  max_steps: 100
  uda_weight: 1
  augment: mask

cluster:
  space: topics
  k: auto  # the number of labelled classes
  runs: 5
  map_size: 5000

select:
  by: map_silhouette
