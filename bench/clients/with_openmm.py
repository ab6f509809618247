"""OpenMM's molecular dynamics of a box of water, against its reference platform."""

from typing import Any

import numpy as np
import openmm
from openmm import app, unit
from timing import measure, within

STEPS = 5

field = app.ForceField("tip3p.xml")
water = app.Modeller(app.Topology(), [])
water.addSolvent(field, boxSize=openmm.Vec3(2.5, 2.5, 2.5))


def context_on(platform: str, system: Any) -> Any:
    context = openmm.Context(system, openmm.VerletIntegrator(0.0005), openmm.Platform.getPlatformByName(platform))
    context.setPositions(water.positions)
    return context


def forces(state: Any) -> Any:
    return state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)


def row(name: str, method: Any) -> None:
    system = field.createSystem(water.topology, nonbondedMethod=method, nonbondedCutoff=0.9)
    contexts: list[Any] = []

    def simulate() -> Any:
        # Creating the context compiles kernels, so it belongs to the first run.
        if not contexts:
            contexts.append(context_on("OpenCL", system))
        contexts[0].getIntegrator().step(STEPS)
        return contexts[0].getState(getPositions=True, getForces=True)

    def check(state: Any) -> None:
        reference = context_on("Reference", system)
        reference.setPositions(state.getPositions())
        expected = forces(reference.getState(getForces=True))
        # Rounding decides whether a pair right at the cut-off counts.
        within(forces(state), expected, 1e-3 * np.abs(expected).max(), 0.002)

    measure(name, simulate, check)


row("cutoff", app.CutoffPeriodic)
row("pme", app.PME)
