# RUN: env BACKEND=interp %python %s
# RUN: %if llvm %{ env BACKEND=cpu %python %s %}
"""Grids, phases, barriers, subgroups and traps."""

import unittest

from harness import RunTest, kernel, pack, words
from vir0.datatypes import I32, U32
from vir0.expressions import (
    SUBGROUP_LOCAL_ID,
    SUBGROUP_SIZE,
    Var,
    invocation_id,
    local_id,
    subgroup_ballot,
    subgroup_reduce,
    subgroup_shuffle,
    workgroup_id,
)
from vir0.primitives import string
from vir0.program import Access, Buffer, output, shared
from vir0.statements import GRID_SYNC, RETURN, assign, barrier, if_, let, loop, region, statement, trap

i, x, k = invocation_id(), Var("x"), Var("k")


class Grid(RunTest):
    def inferred(self, workgroup, count, *others, **inputs):
        """The workgroups along x and y. Those that see 7 at their place have run."""
        seen = output("seen", U32, count)
        program = kernel([*others, seen], seen.store(workgroup_id(1) * 16 + workgroup_id(0), 7), workgroup=workgroup)
        marks = self.results(program, **inputs)["seen"][::4]
        return marks[:16].count(7), marks[::16].count(7)

    def test_results_size_it(self):
        self.assertEqual(self.inferred((64, 1, 1), 130, Buffer("a", U32), a=bytes(4000)), (3, 1))
        self.assertEqual(self.inferred((1, 1, 1), 5), (5, 1))
        self.assertEqual(self.inferred((4, 4, 1), 65), (3, 3))
        self.assertEqual(self.inferred((1, 32, 1), 65), (1, 3))

    def test_inputs_size_it_with_shared_memory(self):
        self.assertEqual(self.inferred((64, 1, 1), 16, Buffer("a", U32), shared("s", U32, 1), a=bytes(4 * 129)), (3, 1))

    def test_inputs_size_it_with_an_atomic(self):
        a, count = Buffer("a", U32), output("count", U32, 1)
        program = kernel([a, count], GRID_SYNC, let(x, count.atomic("Add", 0, 1)), workgroup=(4, 1, 1))
        self.assertEqual(self.results(program, a=bytes(4 * 9))["count"], words(12))

    def test_inputs_size_it_without_a_result(self):
        self.fails("with value 8", kernel([Buffer("a", U32)], if_(i > 7, trap(i, "last"))), a=bytes(4 * 9))

    def test_the_declared_count_of_pg_nodes_sizes_it(self):
        self.assertEqual(self.inferred((64, 1, 1), 16, Buffer("pg_nodes", U32, 65), pg_nodes=bytes(4000)), (2, 1))
        elsewhere = Buffer("pg_nodes", U32, 65, binding=5)
        self.assertEqual(self.inferred((64, 1, 1), 16, elsewhere, pg_nodes=bytes(4000)), (1, 1))

    def test_work_that_reads_no_id_is_done_once(self):
        cell = Buffer("cell", U32, access=Access.READ_WRITE)
        program = kernel([cell], cell.store(0, cell[0] * 3), workgroup=(8, 1, 1))
        self.assertEqual(self.results(program, grid=1, cell=words(5))["cell"], words(15))


class Control(RunTest):
    def test_a_phase_starts_afresh(self):
        first, second, tile = output("first", U32, 4), output("second", U32, 4), shared("tile", U32, 2)
        program = kernel(
            [first, second, tile],
            region("one", let(x, i + 1), tile.store(local_id(), 100), first.store(i, x), if_(i % 2, RETURN), GRID_SYNC),
            let(x, first[i ^ 3]),
            second.store(i, x + tile[0]),
            workgroup=(2, 1, 1),
        )
        self.assertEqual(self.results(program)["second"], words(4, 3, 2, 1))

    def test_barriers_skip_ended_lanes_and_may_differ_between_turns(self):
        out, tile = output("out", U32, 4), shared("tile", U32, 4)
        rotate = [tile.store(i, x), barrier(), assign(x, tile[(i + 1) % 3]), barrier()]
        program = kernel(
            [out, tile],
            if_(i.equals(3), RETURN),
            let(x, i + 10),
            loop(k, 0, 4, if_(k % 2, *rotate)),
            out.store(i, x),
            workgroup=(4, 1, 1),
        )
        self.assertEqual(self.results(program)["out"], words(12, 10, 11, 0))

    def test_a_divergent_barrier_traps(self):
        self.fails("only some live lanes", kernel([], if_(i % 2, barrier()), workgroup=(4, 1, 1)))

    def test_a_trap_fails_the_run_and_resume_does_nothing(self):
        out = output("out", U32, 4)
        self.fails("trap in 'test' with value 20: too far", kernel([out], if_(i.equals(2), trap(i * 10, "too far"))))
        program = kernel([out], statement("resume", string("t")), out.store(i, i), RETURN, trap(0, "unreached"))
        self.assertEqual(self.results(program)["out"], words(0, 1, 2, 3))


class Subgroups(RunTest):
    def test_they_are_32_lanes_in_linear_order(self):
        out = output("out", U32, 60)
        linear = local_id(0) + (local_id(1) + local_id(2) * 4) * 5
        program = kernel([out], out.store(linear, SUBGROUP_SIZE * 100 + SUBGROUP_LOCAL_ID), workgroup=(5, 4, 3))
        self.assertEqual(self.results(program)["out"], words(*(3200 + lane % 32 for lane in range(60))))

    def test_only_active_lanes_take_part(self):
        names = ["sum", "ballot", "shuffled", "after"]
        total, ballot, shuffled, after = buffers = [output(name, U32, 6) for name in names]
        odd = if_(
            i % 2,
            total.store(i, subgroup_reduce("Add", i)),
            ballot.store(i, subgroup_ballot(i > 1)),
            shuffled.store(i, subgroup_shuffle(i + 10, (i + 3) / 2)),
        )
        results = self.results(kernel(buffers, odd, after.store(i, subgroup_reduce("Add", i)), workgroup=(6, 1, 1)))
        self.assertEqual(results["sum"], words(0, 9) * 3)
        self.assertEqual(results["ballot"], words(0, 0b101000) * 3)
        self.assertEqual(results["shuffled"], words(0, 0, 0, 13, 0, 0))
        self.assertEqual(results["after"], words(15) * 6)

    def test_signed_lanes(self):
        folds = {"Add": -2, "Mul": 135, "Min": -5, "Max": 3, "And": 1, "Or": -1, "Xor": 6}
        a, out = Buffer("a", I32), output("out", I32, len(folds) + 1)
        values = [*(subgroup_reduce(op, x) for op in folds), subgroup_shuffle(x, 1)]
        program = kernel([a, out], let(x, a[i]), *(out.store(*each) for each in enumerate(values)), workgroup=(4, 1, 1))
        self.assertEqual(self.results(program, 1, a=pack(I32, 3, -5, -3, 3))["out"], pack(I32, *folds.values(), -5))


unittest.main()
