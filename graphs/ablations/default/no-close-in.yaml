# Without CloseIn: the VLM looks at tiles.
extends: ../../default.yaml
nodes:
  survey: {next: shortlist}
