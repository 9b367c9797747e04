# Without the detector's clusters: everything is residual.
extends: ../../default.yaml
nodes:
  detect: {min_score: 1}
