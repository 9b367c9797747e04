# The plain model: one pass over the whole image, with its processor's own high-resolution handling.
start: answer
nodes:
  answer: {op: Answer, full_detail: true}
