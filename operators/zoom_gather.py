"""The view that ZoomEye answers from."""

from dataclasses import replace

from heeflow import Evidence, Operator, Question, Region

from .zoom_tree import Tree


class ZoomGather(Operator):
    """Joins the kept patches into one marked overview and one crop. If the root is among them, it is shown alone."""

    def run(self, tree: Tree, question: Question, evidence: Evidence) -> tuple[Question, Evidence]:
        patches = evidence.regions
        if not patches:
            return question, evidence
        label = ", ".join(dict.fromkeys(patch.label for patch in patches if patch.label))
        if all(patch.depth for patch in patches):
            overview, crop = tree.views([patch.box for patch in patches])
            parent = None if patches[1:] else patches[0]
            region = Region(overview.outline, (overview, crop), "window", label, parent)
            question = replace(question, text=tree.layout.intro + question.text)
        else:
            region = replace(tree.scene.root, label=label)
        return question, replace(evidence, regions=(region.scored(score=evidence.score),))
