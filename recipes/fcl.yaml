# accelerate launch train.py recipe=fcl data.path=patents.csv data.label=class
#
# FCL (Shi and Wang, 2020): two of the few labelled texts that share a class are a pair.
# Scores use only the labels that were not trained on. docs/recipes.md has the method.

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

cluster:
  space: topics
  k: auto  # the number of labelled classes
  runs: 5
  map_size: 5000

select:
  by: map_silhouette
