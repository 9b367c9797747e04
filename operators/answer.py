"""The answer, read from the evidence."""

from heeflow import Box, Count, Evidence, Operator, Prompt, Question, Reply, Scene, View, Vlm, fill, letters


class Answer(Operator):
    """Shows the VLM the evidence (several regions as a mosaic that keeps their layout), or else the whole scene."""

    prompt: str = "{question}"
    """For a question without options."""
    choice_prompt: str = "{question}\n{options}\nAnswer with the option's letter from the given choices directly."
    """For a question with options, unless its benchmark has a wording of its own."""
    max_tokens: Count = 96
    """The longest reply to a question without options."""
    overview: bool = False
    """Show the whole scene before the evidence."""
    full_detail: bool = False
    """Let the model's processor tile the view as it would by itself, instead of taking one fixed-size look."""

    async def run(self, question: Question, scene: Scene, evidence: Evidence, vlm: Vlm) -> Reply:
        shots = scene.shots(self._views(scene, evidence))
        if not question.options:
            text = fill(self.prompt, question)
            [reply] = await vlm.write([Prompt(text, shots, max_tokens=self.max_tokens, full_detail=self.full_detail)])
            return Reply(reply.strip(), None, evidence)
        text, choices = fill(question.answer_prompt or self.choice_prompt, question), letters(question.options)
        [odds] = await vlm.weigh([Prompt(text, shots, choices=choices, full_detail=self.full_detail)])
        best = odds.index(max(odds))
        return Reply(question.options[best], choices[best], evidence)

    def _views(self, scene: Scene, evidence: Evidence) -> tuple[View, ...]:
        regions = evidence.regions or (scene.root,)
        boxes = tuple(region.view.box for region in regions)
        views = regions[0].views if len(regions) == 1 else (View(Box.around(boxes), pieces=boxes),)
        return (scene.root.view, *views) if self.overview and views != scene.root.views else views
