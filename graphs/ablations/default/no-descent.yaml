# Gate neither descends nor backtracks.
extends: ../../default.yaml
nodes:
  gate: {floor: 1}
