# Without Vote: Answer reads the best view, once.
extends: ../../default.yaml
nodes:
  compare: {next: verify}
