# Table 9: YOLO-World in the place of DINO-X. Needs the yolo extra.
extends: ../paper.yaml
models:
  detector: {use: yolo-world}
