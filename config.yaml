# The paper's protocol. docs/config.md describes every key.
# To change some, put only those in a file of your own and pass it with --configfile.

results_dir: results
replace: false                  # whether that folder may change its data.source
seed: 0                         # training and sampling
backend: auto                   # auto | cupy | numpy
checkpoint_seconds: 15

data:
  source: mnist                 # or a path to your own data
  kind: auto                    # auto | images | matrix | documents
  labels: auto                  # auto | none | first | last | a column's name
  columns: {}                   # such as {zip: category}: id | label | weight | ignore | category | number | date
  missing: auto                 # markers of a missing value, beside the empty cell. auto is [NA, NaN, "?"]
  delimiter: auto               # or a character
  decimal: auto                 # or "." or ","
  header: auto                  # or true or false
  skip_rows: []                 # line numbers, from 1
  transpose: false              # true if the table has a column for each item
  probabilities: false          # true if the table's numbers are the probabilities of bits
  weights: null                 # or similarity, for alignments
  mirrors:                      # tried in order
    - https://ossci-datasets.s3.amazonaws.com/mnist/
    - https://storage.googleapis.com/cvdf-datasets/mnist/
  seed: 0                       # the draw
  per_class: auto               # a number, or all. auto is 500 for MNIST, and else all
  size: auto                    # auto is 14, but binary arrays keep their size
  threshold: 50                 # on the scale of 0 to 255, or otsu, or random
  ink: auto                     # auto | light | dark
  vocabulary: 2000              # for documents

# null leaves a setting to the recipe. docs/config.md gives the values under the paper's.
scm:
  recipe: null                  # paper | auto. null is paper for MNIST, and auto for other data
  n_hidden: null                # the paper's is 49
  n_updates: null               # the paper's is 300,000
  batch_size: null
  gibbs_steps: null
  persistent: null
  learning_rate: null
  bias_rate: null
  final_rate_factor: null
  momentum: null
  weight_decay: null
  initial_scale: null
  initial_hidden_bias: null
  n_finetune_updates: null      # none, under either recipe
  finetune_gibbs_steps: 5
  finetune_persistent: true
  finetune_rate_factor: null

ccm:
  recipe: null
  n_hidden: null
  n_filters: null               # as many as n_hidden
  n_updates: null               # the paper's is 300,000
  batch_size: null
  gibbs_steps: null
  persistent: null
  learning_rate: null
  pooling_rate: null
  bias_rate: null
  final_rate_factor: null
  momentum: null
  weight_decay: null
  initial_scale: null
  initial_pooling: null
  negative_pooling: null
  initial_hidden_bias: null
  n_finetune_updates: null      # the paper's is 10,000, and auto has none
  finetune_gibbs_steps: 5
  finetune_persistent: true
  finetune_rate_factor: null
  damp_above: 45                # pixels on in an average row

retrieval:
  code: paper                   # paper | hidden | slow
  rerank: false
  pca_components: null          # the paper's 29, or as many as the data allows
  lsi_components: null          # for documents: 49, or as many as the data allows
  max_k: 20

sampling:
  n_chains: 100
  n_steps: 1000

study:
  seeds: [0, 1, 2, 3, 4]        # also for the targets `codes` and `denoising`
  n_temperatures: 2000
  runner_up: auto               # other settings, under which each verdict is checked, or null

denoising:
  flip_rates: [0.05, 0.1, 0.2]
  block_share: 0.4              # of the image's side
  n_steps: 500

density:
  n_samples: 5000
  n_steps: 1000

imputation:
  n_draws: 0                    # tables for multiple imputation

query:
  source: null                  # an image, or a folder of them
  model: ccm
  n_neighbours: 5

photographs:
  source: null                  # a folder of photographs; null is the bundled ones

tuning:                         # the target `tune` tries every pair, for each model
  models: [scm, ccm]
  n_hidden: [16, 64, 256]
  weight_decay: [0.001, 0.01, 0.1]

sweep: {}                       # such as {wide: {ccm: {n_filters: 98}}}
