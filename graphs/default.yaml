# HEE, tuned: look cheaply everywhere with the encoder, and closely in a few places with the VLM.
extends: paper.yaml
start: name
max_steps: 12
on_limit: tally
nodes:
  name: {op: Name, next: {things: each, whole: glance}}
  each: {op: ForEach, body: detect, next: tally}

  # Once for each target.
  detect:    {min_entities: 0, max_depth: 3}
  embed:     {source: label}
  cluster:   {k: 4, place_weight: 0.7}
  merge:     {margin: 0.1}
  residual:  {next: tile}
  tile:      {op: Tile, next: survey}
  survey:    {op: Survey, next: close_in}
  close_in:  {op: CloseIn, next: {one: shortlist, every: pinpoint}}
  shortlist: {op: Shortlist, next: score}
  score:
    prompt: |-
      Question: {question}
      Is the object asked about visible in this image? Answer Yes or No.
    thing_prompt: Is there a {target} in this image? Answer Yes or No.
  gate:      {floor: 0.4, order: best-first, runners_up: 2, next: {answer: done}}
  backtrack: {next: {exhausted: done}}

  # A counted target.
  pinpoint:  {op: CloseIn, windows: 20, next: collect}
  collect:   {op: Collect}

  # Each of these gives the kind of answer that it can, and Answer gives the rest.
  tally:     {op: Tally, next: compare}
  compare:   {op: Compare, next: vote}
  vote:      {op: Vote, next: verify}
  verify:    {op: Verify, next: answer}
  answer:    {state_places: true}

  # A question about the whole picture is answered as the plain model would.
  glance:    {op: Score, vlm_weight: 1, next: judge}
  judge:     {op: Gate, next: whole}
  whole:     {op: Answer, full_detail: true}
