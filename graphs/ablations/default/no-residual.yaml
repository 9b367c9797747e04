# Without Residual: only the detector's clusters are tiled.
extends: ../../default.yaml
nodes:
  merge: {next: tile}
