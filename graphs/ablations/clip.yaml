# Table 9: CLIP in the place of SigLIP.
extends: ../paper.yaml
models:
  encoder: {use: transformers, name: openai/clip-vit-base-patch16}
