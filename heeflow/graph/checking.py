"""Proofs about a graph's paths, made before any weight loads."""

import networkx as nx

from heeflow import limits
from heeflow.graph.graph import DONE, Graph
from heeflow.graph.layers import refusal
from heeflow.graph.operator import operators, ports_of
from heeflow.graph.slots import FIRST_SLOT_TYPES, Reply

Written = frozenset[type]


def check_paths(graph: Graph) -> None:
    """Refuse a graph unless every path finds its inputs written and can end in an answer."""
    if not nx.is_directed_acyclic_graph(graph.flow.subgraph(graph.answering)):
        cause = f"the way on from on_limit ({graph.on_limit!r}) holds a loop, so the walk might never end"
        raise refusal(graph.layers, ("on_limit",), cause)
    _check_walk(graph, graph.start, FIRST_SLOT_TYPES, (), set())


def _check_walk(
    graph: Graph, start: str, given: Written, owners: tuple[str, ...], checked: set[tuple[str, Written]]
) -> None:
    """Check the walk from `start`: the whole search, or the body of the last of `owners`."""
    written = _written_before(graph, start, given, on_limit=None if owners else graph.on_limit)
    ends = {name for name in written if not graph.nodes[name].routes or DONE in graph.nodes[name].routes.values()}
    for name, slots in written.items():
        node, key = graph.nodes[name], ("nodes", name)
        for slot in node.ports.reads.values():
            if slot not in slots and slot not in node.ports.optional:
                raise refusal(
                    graph.layers, key, f"reads {slot.__name__}, which some path leaves unwritten{_hint(slot)}"
                )
        if not graph.reach(name) & ends:
            raise refusal(graph.layers, key, "no path from here reaches an answer")
        if name in ends and not owners and Reply not in slots | set(node.ports.writes):
            raise refusal(graph.layers, key, f"the search can end here with no answer; give it a 'next'{_hint(Reply)}")
        if node.body:
            if name in owners or len(owners) >= limits.MAX_NESTING:
                cause = (
                    f"its body leads back to it, or nests past the limit of {limits.MAX_NESTING}; end it with {DONE!r}"
                )
                raise refusal(graph.layers, (*key, "body"), cause)
            if (name, slots) not in checked:
                _check_walk(graph, node.body, slots | set(node.operator.gives), (*owners, name), checked)
                checked.add((name, slots))


def _written_before(graph: Graph, start: str, given: Written, on_limit: str | None) -> dict[str, Written]:
    """For each node that the walk can reach, the slots that every path to it has written."""
    in_loops = {name for cycle in nx.strongly_connected_components(graph.flow) for name in cycle if len(cycle) > 1}
    in_loops.update(nx.nodes_with_selfloops(graph.flow))
    written, pending = {start: given}, [start]
    while pending:
        node = graph.nodes[pending.pop()]
        before = written[node.name]
        exits = [(to, before | set(node.ports.writes)) for to in graph.flow.successors(node.name)]
        if on_limit and node.name not in graph.answering and (node.operator.expands or node.name in in_loops):
            exits.append((on_limit, before))
        for to, slots in exits:
            if to not in written or not written[to] <= slots:
                written[to] = slots & written.get(to, slots)
                pending.append(to)
    return written


def _hint(slot: type) -> str:
    writers = [name for name, operator in operators().items() if slot in ports_of(operator).writes]
    return f" ({slot.__name__} is written by {', '.join(writers)})" if writers else ""
