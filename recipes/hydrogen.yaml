# accelerate launch train.py recipe=hydrogen data.path=patents.csv
#
# The STK method (Liu and Zhang, 2024): unsupervised SimCSE, t-SNE, KMeans, silhouette.
# docs/results.md has the measurements behind the settings that the paper leaves open.

model:
  name: auto  # BERT in the corpus's language
  pooling: auto  # mean, for BERT
  max_length: 128

train:
  dropout: 0.3
  temperature: 0.05
  batch_size: 64
  max_length: 32
  learning_rate: 3.0e-5
  epochs: 1

cluster:
  k: auto
  perplexity: 30
  iterations: 300
  runs: 10

select:
  by: word_silhouette  # map_silhouette is the paper's exact rule
