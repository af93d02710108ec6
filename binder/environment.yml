name: sparx
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - jupyterlab>=4.2
  # The CPU build: PyPI's would bring gigabytes of CUDA libraries.
  - pytorch-cpu
  - scikit-image
  - lime
  - shap
