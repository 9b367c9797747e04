# Without Name's counts, Collect and Tally: the VLM counts in one view.
extends: ../../default.yaml
nodes:
  name: {counts: false}
