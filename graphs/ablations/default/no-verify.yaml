# Without Verify: Gate alone says whether an answer is confident.
extends: ../../default.yaml
nodes:
  vote: {next: answer}
