# A shortlist of one.
extends: ../../default.yaml
nodes:
  shortlist: {top: 1}
