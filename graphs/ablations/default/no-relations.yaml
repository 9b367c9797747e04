# Without Name's relations and Compare: one search, and the VLM judges the places.
extends: ../../default.yaml
nodes:
  name: {relations: false}
  tally: {next: vote}
