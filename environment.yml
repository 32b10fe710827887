# conda env create -f environment.yml && conda activate acoviz && pip install --no-deps -e .
name: acoviz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - anywidget>=0.9
  - charset-normalizer>=3.3
  - click>=8.2
  - cloudpickle>=3
  - python-graphviz>=0.20
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - loky>=3.5
  - matplotlib-base>=3.8
  - msgpack-python>=1.0
  - numpy>=1.26
  - pillow>=10
  - platformdirs>=4
  - pyelftools>=0.31
  - pygraphviz>=2.0
  - pyyaml>=6
  - tqdm>=4.66
  - zstandard>=0.22
  - pip:
      - pycxxfilt>=1.0
      - vulkan>=1.3
      - z3-solver>=4.13
