"""Computes Table III of one package under each reading of the paper's method."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import paper_data
from paper_data import Matrix, part, table

Array = NDArray[Any]
Reading = tuple[str, ...]
AXES = ["matrix", "kills", "credit", "statics", "operators", "equivalent", "mutants", "lines"]
SUITES_OF_A_SIZE = 10
FULL_LINE = 10
"""The number of states with which a line has all its points."""


@dataclass(frozen=True)
class Result:
    """What one reading gives for one package."""

    taus: Array
    """The four cells of Table III (rows) in each study (columns)."""
    normalized: Array
    """The ends of the central 95% of the suites' normalized MS."""


@dataclass(frozen=True)
class Coverage:
    """What each suite (a row) covers."""

    mutants: Array
    files: Array
    signs: dict[str, list[Array]]
    """How LC and PSC order the pairs of each study's suites, by the name of the denominator."""


class Package:
    """A package's measurements, and the suites of all studies."""

    def __init__(
        self, lab: Path, data: Path, name: str, sizes: list[int], studies: int, seed: int
    ) -> None:
        report = paper_data.measure(lab, data, name)
        self.ours = Matrix.read(part(data / name, "outcomes"))
        self.pit = paper_data.imported(lab, report)
        self.mutations = paper_data.mutations(report, self.ours)
        self.states: dict[str, Callable[[], Path]] = {
            "fresh": lambda: part(data / name, "states"),
            "shared": lambda: paper_data.states_together(lab, data, name),
        }
        self.studies, self.random = studies, np.random.default_rng(seed)
        of_suites = np.tile(np.repeat(sizes, SUITES_OF_A_SIZE), studies)
        shuffled = self.random.random((len(of_suites), len(self.ours.tests))).argsort(axis=1)
        self.suites = shuffled < of_suites[:, None]
        self.random_ranks = self.random.random((studies, len(self.ours.tests)))
        self.files = sorted(set(table(self.states["fresh"](), "lines")["file"]))

    def results(self, grid: dict[str, list[str]]) -> Iterator[tuple[Reading, Result]]:
        """The result of each reading, whose values are in the order of AXES."""
        coverages = {statics: self.coverage(self.states[statics]()) for statics in grid["statics"]}
        in_file = np.equal.outer(np.array(self.ours.mutants["file"], str), self.files)
        for killing in itertools.product(grid["matrix"], grid["kills"], grid["credit"]):
            killers = self.killers(killing[0], killing[1])
            kills = self.credited(killers, killing[2])
            choices = list(itertools.product(grid["operators"], grid["equivalent"]))
            counted = np.stack([self.counted(killers, *choice) for choice in choices], axis=1)
            killed = product(kills, counted)
            for statics, coverage in coverages.items():
                covered = product(kills | coverage.mutants, counted)
                totals = {
                    "package": np.broadcast_to(counted.sum(axis=0), killed.shape),
                    "files-run": product(coverage.files, product(in_file.T, counted)),
                }
                for column, choice in enumerate(choices):
                    normalized = ratio(killed[:, column], covered[:, column])
                    ends = np.nanquantile(normalized, [0.025, 0.975])
                    by_lines = self.taus(coverage, normalized)
                    for mutants in grid["mutants"]:
                        raw = ratio(killed[:, column], totals[mutants][:, column])
                        for lines, (lc, psc) in self.taus(coverage, raw).items():
                            cells = np.stack([by_lines[lines][0], lc, by_lines[lines][1], psc])
                            yield (*killing, statics, *choice, mutants, lines), Result(cells, ends)

    def killers(self, matrix: str, kills: str) -> Array:
        """Whether each test (a row) kills each mutant."""
        whole = {"isolated": self.ours, "pit": self.pit}[matrix]
        cells = {"any": whole.kills(), "failures": whole.outcomes == "failed"}[kills]
        cells = cells.reindex(self.ours.tests, fill_value=False)[self.ours.mutants.index]
        if matrix == "pit" and kills == "any":
            viability = self.pit.mutants["viability"][self.ours.mutants.index]
            lost = viability.isin(["killed", "crashed", "timed_out"]).to_numpy(bool)
            return np.asarray(cells.to_numpy(bool) | (lost & np.isfinite(self.ranks_in_pit())))
        return np.asarray(cells.to_numpy(bool))

    def ranks_in_pit(self) -> Array:
        """When PIT ran each test (a row) on each mutant, or infinity if it did not."""
        ranks = np.full(self.ours.outcomes.shape, np.inf)
        rows = {name: row for row, name in enumerate(self.ours.tests)}
        for column, mutation in enumerate(self.mutations):
            for rank, name in enumerate(paper_data.tests_in(mutation, "coveringTests")):
                if name in rows:
                    ranks[rows[name], column] = rank
        return ranks

    def credited(self, killers: Array, credit: str) -> Array:
        """Whether each suite (a row) is credited with each mutant."""
        by_name = np.arange(len(killers))[:, None]
        if credit == "first-at-random":
            studies = zip(np.split(self.suites, self.studies), self.random_ranks, strict=True)
            parts = [product(suites, first(killers, ranks[:, None])) for suites, ranks in studies]
            return np.concatenate(parts) > 0
        if credit == "first-by-name":
            killers = first(killers, by_name)
        elif credit == "first-in-pit":
            killers = first(killers, np.minimum(self.ranks_in_pit(), 10**6 + by_name))
        elif credit == "first-in-class":
            classes = np.array([name.partition("#")[0] for name in self.ours.tests])[:, None]
            firsts = [first(killers & (classes == one), by_name) for one in np.unique(classes)]
            killers = np.any(firsts, axis=0)
        elif credit != "all":
            raise ValueError(f"there is no credit `{credit}`")
        return product(self.suites, killers) > 0

    def counted(self, killers: Array, operators: str, equivalent: str) -> Array:
        """Whether each mutant is in the scores."""
        is_constant = (self.ours.mutants["operator"] == "InlineConstant").to_numpy(bool)
        chosen = {"all": True, "defaults": ~is_constant, "constants": is_constant}[operators]
        kept = {"unkilled": killers.any(axis=0), "none": np.ones_like(is_constant)}[equivalent]
        return np.asarray(kept & chosen)

    def coverage(self, folder: Path) -> Coverage:
        if list(table(folder, "tests")["name"]) != self.ours.tests:
            raise ValueError(f"{folder} has other tests than the kill matrix")
        lines, states = table(folder, "lines"), table(folder, "states")
        # A row with no hash is a full line. It is a state of its own, with all the points.
        state = states.groupby(["line", "hash"], dropna=False).ngroup().to_numpy(int)
        distinct = states.assign(state=state).drop_duplicates("state")
        shown = sparse.csr_array(
            (np.ones(len(state), np.float32), (states["test"].to_numpy(int), state)),
            shape=(len(self.ours.tests), len(distinct)),
        )
        worth = np.where(distinct["hash"].isna(), FULL_LINE, 1)
        at = distinct["state"].to_numpy(int), distinct["line"].to_numpy(int)
        at_line = sparse.csr_array((worth, at), shape=(len(distinct), len(lines)))
        chunks = (sparse.csr_array(chunk) for chunk in np.array_split(self.suites, 30))
        counts = np.concatenate([((chunk @ shown).sign() @ at_line).toarray() for chunk in chunks])
        in_file = np.equal.outer(np.array(lines["file"], str), self.files)
        files = product(counts > 0, in_file) > 0
        points = [(counts > 0).sum(axis=1), np.minimum(counts, FULL_LINE).sum(axis=1)]
        totals = {"package": np.array(len(lines)), "files-run": product(files, in_file.sum(axis=0))}
        signs = {
            name: [self.signs(ratio(metric, total)) for metric in points]
            for name, total in totals.items()
        }
        places = list(zip(lines["file"], lines["line"], strict=True))
        own = zip(self.ours.mutants["file"], self.ours.mutants["covering_line"], strict=True)
        return Coverage((counts > 0)[:, [places.index(place) for place in own]], files, signs)

    def signs(self, values: Array) -> Array:
        """The sign of the difference in each pair (a column) of each study's suites, or NaN."""
        by_study = values.reshape(self.studies, -1)
        one, other = np.triu_indices(by_study.shape[1], 1)
        return np.asarray(np.sign(by_study[:, one] - by_study[:, other]), np.float32)

    def taus(self, coverage: Coverage, score: Array) -> dict[str, list[Array]]:
        """Each study's τ-b of LC and of PSC with a score, by the name of their denominator."""
        signs = self.signs(score)
        return {name: [tau(one, signs) for one in both] for name, both in coverage.signs.items()}


def first(killers: Array, ranks: Array) -> Array:
    """Keeps each mutant's killer with the lowest rank."""
    lowest = np.where(killers, ranks, np.inf).argmin(axis=0)
    return np.asarray(killers & (np.arange(len(killers))[:, None] == lowest))


def product(left: Array, right: Array) -> Array:
    """The product of two matrices of flags or small counts, which floats hold exactly."""
    return np.asarray(left.astype(np.float32) @ right.astype(np.float32))


def ratio(part: Array, whole: Array) -> Array:
    return np.asarray(part.astype(np.float64) / np.where(whole > 0, whole, np.nan))


def tau(one: Array, other: Array) -> Array:
    """Kendall's τ-b in each row of signs. A pair with an undefined value is left out."""
    agreement = one * other
    is_defined = ~np.isnan(agreement)
    untied = [((signs != 0) & is_defined).sum(axis=1) for signs in (one, other)]
    return ratio(agreement.sum(axis=1, where=is_defined), np.sqrt(untied[0] * untied[1]))
