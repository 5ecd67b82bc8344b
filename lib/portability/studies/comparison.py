"""Several models and promptings, on the cells that all of them have answered."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from statistics import mode
from typing import Any, NamedTuple

import pandas as pd

from portability import files
from portability.elicitation.decisions import Answered, decision_table
from portability.errors import PortabilityError
from portability.estimation.comparison import compare, pooled
from portability.estimation.inference import holm
from portability.framings.prompt import ANSWER_ONLY, PROMPTINGS
from portability.framings.varied import VariedWording
from portability.games import BUILT_IN
from portability.studies.allocation.advice import UNFINISHED
from portability.studies.allocation.estimands import FACTORS
from portability.studies.sample import Sample
from portability.studies.stored import Omission, Omitted, Source


class Case(NamedTuple):
    model: str
    game: str
    prompting: str


def _cell(answered: Answered) -> tuple[str, int]:
    return answered[0].framing.name, answered[0].point


class Comparison:
    """A model's name says which of its settings differ, where it was asked the same in several ways."""

    def __init__(self, sources: Sequence[Source], seed: int = 0, omitted: Omitted | None = None) -> None:
        models = list(dict.fromkeys(source.model for source in sources))
        games = [*BUILT_IN, *sorted({source.wording.game.name for source in sources if source.wording})]

        def order(source: Source) -> tuple[int, ...]:
            game = games.index(source.wording.game.name) if source.wording else len(games)
            return models.index(source.model), game, (*PROMPTINGS, "").index(source.prompting)

        self.sources = {
            Case(_model(source, sources), _game(source, sources), source.prompting): source
            for source in sorted(sources, key=order)
        }
        self.seed, self.omitted = seed, omitted or {}
        self.unmatched: list[tuple[Case, int, int]] = []
        """Each case that loses cells which some other lacks: how many, and of how many."""
        self.samples = dict(self._matched_games())
        self.analyses = {case: sample.analysis for case, sample in self.samples.items()}
        self.runs = self._matched_runs()
        if not self.samples and self.runs.empty:
            tasks = any(why is Omission.NO_TASK for *_, why in self.omitted)
            advice = "Name the task files with --games." if tasks else "Check the folders and --games."
            raise PortabilityError(f"Nothing can be compared: no game has replies in two framings. {advice}")

    def _match(
        self, asked: Mapping[Case, set], enough: Callable[[set], bool], eligible: Callable = bool
    ) -> tuple[set, list[Case]]:
        """The cells that the cases share. A case that leaves not `enough` is left out, smallest first."""
        cells = {case: set(filter(eligible, own)) for case, own in asked.items()}

        def agreeing(case: Case) -> tuple[int, int]:
            return sum(enough(cells[case] & other) for other in cells.values()), len(cells[case])

        shared: set = set()
        kept: list[Case] = []
        for case in sorted(cells, key=agreeing, reverse=True):
            if enough(both := shared & cells[case] if kept else cells[case]):
                shared, kept = both, [*kept, case]
        for case, own in asked.items():
            if left_out := len(own) - len(shared) * (case in kept):
                self.unmatched.append((case, left_out, len(own)))
        return shared, [case for case in cells if case in kept]

    def _matched_games(self) -> Iterator[tuple[Case, Sample]]:
        by_game: dict[str, dict[Case, set]] = defaultdict(dict)
        for case, source in self.sources.items():
            if source.wording:
                by_game[case.game][case] = set(map(_cell, source.answered))
        for cells in by_game.values():
            shared, kept = self._match(cells, lambda some: len({framing for framing, _ in some}) > 1)
            for case in kept:
                own = [each for each in self.sources[case].answered if _cell(each) in shared]
                yield case, Sample(own, decision_table(case.model, own), {"seed": self.seed})

    def _matched_runs(self) -> pd.DataFrame:
        """The finished runs of the cells that all share, in the commonest scenario and words of the case."""
        tables = {case: source.runs for case, source in self.sources.items() if len(source.runs)}
        tables = {case: runs[runs["status"] != UNFINISHED] for case, runs in tables.items()}
        names = ["scenario", "severity", "gap", "case", *(n for n in FACTORS if n not in ("severity", "gap"))]
        keys = {case: pd.MultiIndex.from_frame(runs[names]) for case, runs in tables.items()}
        cells = [cell for own in keys.values() for cell in own.unique()]
        self.scenario = mode(cell[0] for cell in cells) if cells else ""
        words = Counter(cell[:4] for cell in cells if cell[0] == self.scenario)
        taken = {case[:3]: case for case, _ in reversed(words.most_common())}.values()
        shared, kept = self._match(
            {case: set(own) for case, own in keys.items()}, bool, lambda c: c[:4] in taken
        )
        matched = [tables[case][keys[case].isin(shared)].assign(model=case.model) for case in kept]
        return pd.concat(matched, ignore_index=True) if kept else pd.DataFrame()

    @cached_property
    def results(self) -> pd.DataFrame:
        """As `Study.estimate`, with the `settings` that each case was asked with."""
        return pd.DataFrame(
            case._asdict() | sample.row | {"settings": _settings(self.sources[case].settings)}
            for case, sample in self.samples.items()
        )

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Differences in divergence, pooled over games: of each prompting from answer-only, and of models."""
        series: dict[tuple[str, str], dict[str, Case]] = defaultdict(dict)
        for case in self.analyses:
            series[case.model, case.prompting][case.game] = case
        rows = []
        for (second, theirs), (first, own) in combinations(sorted(series.items(), key=_plain_first), 2):
            same_model = len({self.sources[case].model for case in (*own.values(), *theirs.values())}) == 1
            if first[1] == second[1] or (same_model and second[1] == ANSWER_ONLY):
                pairs = {g: (self.analyses[own[g]], self.analyses[theirs[g]]) for g in own if g in theirs}
                names = dict(
                    zip(("model", "prompting", "against", "against_prompting"), first + second, strict=True)
                )
                rows += [names | pooled(compare(pairs))] if pairs else []
        table = pd.DataFrame(rows)
        return table.assign(p_holm=holm(table["p_value"].to_numpy(dtype=float))) if rows else table


def _plain_first(item: tuple[tuple[str, str], Any]) -> int:
    return PROMPTINGS.index(item[0][1])


def _settings(settings: Mapping[str, Any], names: Iterable[str] | None = None) -> str:
    chosen = {name: str(settings.get(name, "default")) for name in (settings if names is None else names)}
    if len(system := chosen.get("system", "")) > 40:
        chosen["system"] = f"{system[:30]}… #{zlib.crc32(files.encodable(system).encode()):08x}"
    return " ".join(", ".join(f"{name}={value}" for name, value in chosen.items()).split())


def _model(source: Source, sources: Sequence[Source]) -> str:
    alike = [other for other in sources if (other.model, other.prompting) == (source.model, source.prompting)]
    names = dict.fromkeys(name for other in alike for name in other.settings)
    differing = [
        name for name in names if any(o.settings.get(name) != source.settings.get(name) for o in alike)
    ]
    return f"{source.model} ({_settings(source.settings, differing)})" if differing else source.model


def _game(source: Source, sources: Sequence[Source]) -> str:
    if not (own := source.wording):
        return "allocation"
    banks = {
        type(other.wording) for other in sources if other.wording and other.wording.game.name == own.game.name
    }
    return f"{own.game.name} (varied)" if len(banks) > 1 and isinstance(own, VariedWording) else own.game.name
