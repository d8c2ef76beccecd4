# All 70,000 digits at full size. It needs MNIST itself, from a mirror or as `data.source`.
results_dir: results/mnist28
data: {per_class: all, size: 28}
