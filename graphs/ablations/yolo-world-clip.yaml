# Table 9: both swaps. Needs the yolo extra.
extends: ../paper.yaml
models:
  detector: {use: yolo-world}
  encoder: {use: transformers, name: openai/clip-vit-base-patch16}
