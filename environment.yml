# conda env create --file environment.yml
# For a GPU, add: pip install "cupy-cuda12x[ctk]"
name: complexcell
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:  # conda-forge cannot solve these together with Python 3.15
      - --requirement requirements/base.txt
