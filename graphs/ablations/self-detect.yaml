# Section 4.4: the VLM finds the entities and scores alone, so no detector or encoder is loaded.
extends: ../paper.yaml
models:
  detector: {use: vlm}
nodes:
  embed: {source: category}
  score: {vlm_weight: 1.0}
