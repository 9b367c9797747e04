"""One file of settings per backend. None imports torch until its `load` is called."""
