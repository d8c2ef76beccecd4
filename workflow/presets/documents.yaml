# For a table of documents, given as `data.source`. Chosen on a validation split of Reuters R8.
results_dir: results/documents
data: {vocabulary: 1000}
scm: {recipe: paper, n_updates: 20000, learning_rate: 0.02, bias_rate: 0.04, weight_decay: 0.01}
ccm:
  recipe: paper
  n_updates: 4000
  n_finetune_updates: 1000
  learning_rate: 0.02
  pooling_rate: 0           # each hidden unit keeps to its own filter
  bias_rate: 0.003
  final_rate_factor: 0.1
  weight_decay: 0.004
  initial_scale: 0.02
  initial_pooling: 1
