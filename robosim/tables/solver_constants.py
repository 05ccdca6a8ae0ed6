"""The tolerances, iteration limits and thresholds of the solvers, each with its unit and reason.

Kernels are compiled with these numbers in them, so a change takes effect in the next process. `rad*` is radians for
what turns, and lengths of the mechanism for what slides. h is the step.
"""


class ByPrecision(float):
    """A tolerance with a second value, for float32. That holds where a kernel uses it, or its power, on a `Real`."""

    in_float32: float

    def __new__(cls, in_float64: float, in_float32: float) -> "ByPrecision":
        self = super().__new__(cls, in_float64)
        self.in_float32 = in_float32
        return self

    def __pow__(self, power: int) -> "ByPrecision":  # type: ignore[override]
        return ByPrecision(float(self) ** power, self.in_float32**power)


# Defaults of a simulation's options.
TOLERANCE = 1e-7  # In m/s: the speed by which a solved constraint may still be broken.
MAX_ITERATIONS = 150  # Of Newton's method on one island.

# Stepping.
WORK_PER_CALL = 200_000  # Dofs, tests of pairs, and rows × iterations before Python may see Ctrl-C.
HIGHEST_SPEED = 1e10  # In m/s or rad/s. A step that ends faster has diverged.
LIMIT_ROUNDING = 1e-7  # In rad*. A joint so little beyond its limit is set on it.
OPEN_ERROR = ByPrecision(1e-7, 1e-4)  # In rad*. A cycle or coupling that stays further open has failed to close.
SLIGHT_WRITE = 1e-3  # In rad* and rad*/s. A smaller write to the state keeps the warm start whole,
LARGE_WRITE = 1e-2  # and a larger one keeps none of it.
RK4_STIFF_SHARE = 0.6  # Of a dof's inertia. With more of it from implicit terms, explicit stages are unsafe.

# Fast rotation. All in rad a step, unless they say otherwise.
FAST_TURN = 0.02  # From here on, speeds at the middle of the step are iterated and not extrapolated.
FAST_TURN_IN_LOOP = 0.01
FAST_TURN_ALONE = 0.005  # For a lone free body.
FAST_SWING = 0.15  # A joint with a range only swings, and a floating robot's momentum is kept for it.
TOO_FAST_TURN = 1.0  # From here on, a warning says that the step is too long.
TOO_FAST_TURN_IN_LOOP = 0.3
TOO_FAST_TURN_ALONE = 2.0
ENERGY_GUARD_TURN = 0.05  # From here on at the latest, a step may add no energy that nothing gave.
MIDPOINT_SLOW_TURN = 0.05  # Below it, iterations that fail give way to extrapolation.
GYROSCOPIC_TURN = 0.1  # Above it, a lone body starts from the answer for its gyroscopic torque.
GYROSCOPIC_ITERATIONS = 8  # Newton's, for that answer.
MIDPOINT_ITERATIONS = 40
MIDPOINT_TOLERANCE = 1e-6  # As a share of the fastest turn.
ENERGY_RIPPLE = 0.005  # As a share of the kinetic energy: the gain that is left alone,
MAX_ENERGY_SWING = 0.25  # and the most that is withheld or given back.
MOMENTUM_DAMPING = 100.0  # No correction of momentum exceeds about its inverse, in rad or as a share of a speed.

# Limits, dry friction and drives, where nothing touches.
ACTIVE_SET_PASSES = 12  # Each takes in the constraints that the last solve broke.
ACTIVATION_SPEED = ByPrecision(1e-11, 1e-6)  # In m/s or rad/s. A constraint that is broken by more joins the solve.
GAUSS_SEIDEL_SWEEPS = 60
GAUSS_SEIDEL_TOLERANCE = ByPrecision(1e-11, 1e-5)  # In m/s or rad/s: what is aimed at,
REPORTED_MISS = ByPrecision(1e-6, 1e-3)  # and what is reported as not converged.
MAX_PIVOTS = 24  # Changes of the active set in the direct solve.
PIVOT_REGULARISATION = ByPrecision(1e-12, 1e-6)  # As a share of the diagonal, since rows may be redundant.

# Cycles, couplings and cables.
SPEED_CUTOFF = 1e-4  # A weaker direction is free for a step: holding it would throw a loop off its branch.
WEAK_DIRECTION = 0.03  # A weaker one multiplies the loads that it bears.
LOOP_TOLERANCE = 1e-12  # In m; less for a mechanism smaller than a metre.
LOOP_ROUNDING = ByPrecision(0.0, 2e-6)  # In rad*. No iteration lessens a smaller error.
LOOP_EXACT = 1e-9  # A redundant equation that is weaker at rest is redundant exactly, and not by a file's rounding.
LOOP_NOISE_MARGIN = 3.0  # Times the strength of one that is not, below which a direction is noise.
CHORD_RANGE = 1e-4  # In rad*. A smaller error is first met with the step's own Jacobian,
CHORD_PROGRESS = 0.2  # as long as each iteration leaves less than this share.
CHORD_ITERATIONS = 6
CLOSED_ERROR = ByPrecision(1e-9, 1e-5)  # In rad*. Within it, a loop or a limit holds at the start of a step.
PROJECTION_ITERATIONS = 20
PROJECTION_LIMIT_PASSES = 4
PROJECTION_LIMIT_TOLERANCE = ByPrecision(1e-10, 1e-6)  # In rad*.
PROJECTION_MAX_MOVE = 0.3  # In rad*, in one iteration. Further off, the linearisation misleads.
LIMIT_RECOVERY = 0.02  # In rad*. How far one step brings a joint back towards a limit that it started beyond.
PROJECTION_STALL = 0.01  # An iteration that changes the error by less than this share ends them.
PROJECTION_MIN_CUTOFF = ByPrecision(1e-8, 1e-4)  # The rank cut-off follows the error, between these two.
PROJECTION_MAX_CUTOFF = 0.03
TENSION_SAFETY = 4.0  # The most that (ω h)² of a taut loop reaches without added inertia is about its inverse.
TENSION_SWING = 2e-3  # In rad a step. A loop that swings faster gets none.
SHORTEST_CABLE = 1e-6  # In m. It keeps the curvature of a stretch finite.

# Mocap links.
MOCAP_WELD_LAG = 0.02  # In s, as MuJoCo's default weld has it.
MOCAP_WELD_STIFFNESS = 47_500.0  # In 1/s², likewise.
MOCAP_WELD_SOFTNESS = 1e-4  # It shares the load among rows that say the same.
MOCAP_WELD_PULL = 500.0, 5000.0  # What a weld gives before it stretches, in m/s² and rad/s².
MOCAP_PAUSE = 0.25  # In s. From each of these three on, a part of the way is jumped; from twice that on, all.
MOCAP_SPEED = 10.0  # In m/s.
MOCAP_TURN_SPEED = 50.0  # In rad/s.

# Sleeping.
SLEEP_SPEED = 1e-3  # In rad*/s.
DRIVEN_SLEEP_SPEED = 1e-7  # A slow motion that was asked for is no rest.
SLEEP_TIME = 0.5  # In s.

# Collision detection. The tolerances of GJK, EPA and clipping are purely geometric, and lie in `collision/narrow/`.
SLOP_SHARE = 1e-4  # The penetration that is left alone, as a share of the shape's radius,
MAX_SLOP = 1e-5  # and at most, in m.
MIN_MARGIN = 1e-5  # In m. Contacts nearer than the margin are speculative ones.
SKIN_SHARE = 0.25  # The least skin of a body in the broad phase, as a share of its smallest shape's radius.
BROAD_PHASE_STEPS = 20.0  # The list of near pairs is made to last for about so many.
MARGIN_FACTOR = 1.25  # A body's first margin is so many times its travel in a step,
MARGIN_FALLS = 2.0  # and so many times g h².
MAX_TRAVEL = 1e6  # In m a step. It keeps the bounds of a diverging body finite.
GAP_DOUBT = 8.0  # A gap is measured anew within so many times the room that turning may have taken.
TRAVEL_CHANGE = 4.0  # A pair's travel changes by less than so many times those of its bounding spheres.
FAST_SLOP_SHARE = 0.05  # What moves fast is lifted out later: by this share of its travel in a step,
MAX_FAST_SLOPS = 20.0  # and at most so many slops.

# Rigid contact: the semi-smooth Newton method. Its error is the norm of the speeds by which constraints are broken.
DETECTION_PASSES = 6  # Each finds the contacts that the last solve's speeds lead to.
WARM_UP_SWEEPS = 2  # Of Gauss–Seidel, before the first iteration,
FALLBACK_SWEEPS = 20  # and after the last if it fails.
NEWTON_PATIENCE = 3  # Iterations without progress that make a stall.
NEWTON_HALVINGS = 4  # Of a step that goes too far:
NEWTON_OVERSHOOT = 16.0  # one that multiplies the square of the error by this.
RELATIVE_TOLERANCE = 1e-3  # The tolerance grows by up to this share of the fastest approach,
SLOW_APPROACH = 1e-4  # or by itself for each such speed of approach, in m/s, if that is less.
# In m/s. Sweeps share a load by chance, so above this error one iteration always follows.
NEWTON_EXACT = ByPrecision(1e-12, 1e-6)
NEWTON_EXACT_ALONE = ByPrecision(1e-9, 1e-6)  # The same for a single contact.
FIRST_DAMPING: float = ByPrecision(1e-8, 1e-4)  # Levenberg–Marquardt damping, as shares of a row's inverse mass.
MIN_DAMPING = ByPrecision(1e-5, 1e-4)
STALLED_DAMPING = 1e-3
MAX_DAMPING = 1e-2
DAMPING_DECAY = 0.3  # Its factor after progress,
DAMPING_GROWTH = 4.0  # and after a stall.
FEW_MECHANISMS = 4  # Up to here, their order in an island's matrix hardly matters.
MAX_ELIMINATION_WORK = 400_000_000  # Multiplications. An island that needs more gets sweeps instead.

# Rigid contact: piles. Costs are for each mechanism, in Newton iterations on a narrow band.
PILE_MECHANISMS = 16  # A smaller island is never a pile,
NARROW_BAND_WORK = 5_000  # nor is one with fewer multiplications a mechanism, such as a tower.
ITERATION_WORK = 25_000  # So many cost as much as the rest of an iteration.
QUICK_ITERATIONS = 3  # These count for nothing if they succeed.
TRIAL_ITERATIONS = 10  # The fewest with which Newton's method is tried.
NEWTON_RESERVE = 500.0  # The debt from which sweeps take over,
NEWTON_REPAYMENT = 0.25  # and what each step pays back.
PILE_TOLERANCE = 1e4  # For each contact, in tolerances,
PILE_RELATIVE_TOLERANCE = 0.02  # plus this share of the fastest approach.
PILE_SWEEPS = 4  # So many count as an iteration.

# Rigid contact: loads, bounces and penetration.
RIGID_SPRING = 1e3  # A stated spring for which (ω h)² is larger cannot be told from none.
SHARING_SOFTNESS = 0.01  # Of the springs by which contacts share a load, at most; times the island's inverse mass.
SHARING_SAG = 0.25  # The most that a load sinks in, in slops.
SHARING_SPEED = 1e-5  # The most that they give, in m/s.
SHARING_RELAXATION = 0.1  # The share of the way to the springs' loads in each step.
FRICTION_SOFTNESS = 1e-5  # Friction is far stiffer, since what it gives is creep.
FRICTION_KEPT = 0.99  # In each step. The slow fade removes forces that only fight each other.
ROLLING_TURN = 1e-4  # In rad a step. From here on, a contact is corrected for rolling along a curve,
SPINNING_TURN = 1e-3  # From here on, torsion takes back the work of friction at a spinning contact.
MIN_BOUNCE_SPEED = 0.02  # In m/s. Below it, and below a few steps of free fall, a body comes to rest.
APPROACH_NOISE = 1e-9  # In m/s. A slower approach is rounding.
MAX_IMPACTS = 64  # One after the other within a step, as in Newton's cradle.
BOUNCE_GAIN = 1e-4  # A bounce that gains more than this share of its energy is weakened,
BOUNCE_WEAKENING = 0.9  # by this factor,
BOUNCE_ATTEMPTS = 20  # up to so many times.
DEPENETRATION_SHARE = 0.02  # The most that one step removes, as a share of the smaller shape's radius,
DEPENETRATION_MAX_MOVE = 0.05  # and in rad*.
DEPENETRATION_SOFTNESS = 1e-4  # Some overlaps cannot be removed; this bounds the attempt.
WEDGED_SHARE = 0.9  # An overlap of which this share then stays is wedged.
IDLE_SHARE = 0.1  # The joints do not bear on an overlap of which their whole travel is less than this share.
REPORTED_OVERLAP = 1e-3  # In m. A deeper overlap at the start gets a warning.
REPORTED_SOFT_OVERLAP = 0.03

# The soft model.
LINE_SEARCH_ITERATIONS = 20
LINE_SEARCH_TOLERANCE = 0.01  # The search ends where the slope is this share of that at its start.
SOFT_RELATIVE_TOLERANCE = 100.0  # The share of an impulse that may be missed, for each m/s of tolerance.
SOFT_PILE_TOLERANCE = 100.0  # In tolerances.
CG_REDUCTION = 0.1  # Of the residual, in one Newton step of a pile.
CG_ITERATIONS = 200
FLOAT32_TOLERANCE = 1e-5  # The least that float32 can meet, in m/s.
MAX_ANISOTROPY = 100.0  # Files write 1e5 for "never slips". So narrow an ellipse would lose its short axis,
NO_SLIP_FRICTION = 10.0  # so the larger friction is cut to this ratio, but not below this value.
MIN_FRICTION = 1e-5  # MuJoCo's.
FLOAT32_MIN_FRICTION = 1e-3  # A pyramid's edges weigh as 1/μ², which float32 cannot bear below this.
IMPEDANCE_RANGE = 1e-4, 0.9999  # MuJoCo's.
VELOCITY_LIMIT_IMPEDANCE = 0.999
LOCKED_AXIS = 1e-5  # The root of a per-axis factor that stands for zero.
EXTRA_NO_SLIP_PASSES = 3  # One of ours leaves a tenth of the slip, where one of MuJoCo's leaves none.
EXPLICIT_DAMPING_SHARE = 0.25  # Of the inertia, a step. 2 is stable, but it varies with the pose and joints share it.
MIN_INVERSE_MASS = 1e-6  # As a share of a body's own. A wheel that turns on the spot would have none.

# Derivatives of a step.
POSITION_PROBE = 1e-7  # The finite differences of a step's conditions,
LINEAR_PROBE = 1e-6  # which are almost linear in all but the positions.
REDUNDANT_CONDITION = 1e-8  # It repeats earlier ones if they leave less than this share of its inverse mass,
IDLE_CONDITION = 1e-14  # and is idle below this.
SAME_POINT = 1e-3  # As a share of the smaller radius.
ON_THE_CONE = 0.999  # A contact slides if its friction is above this share of the bound,
MIN_SLIP = 1e-7  # and its slip above this, in m/s.

# The ready-made controllers.
DEFAULT_FREQUENCY = 100.0  # In rad/s: the natural frequency of default gains,
PHASE_A_PERIOD = 0.3  # and in rad, the most of its phase that one period may take.
POSTURE_SHARE = 0.1  # Of that frequency, for joints that also move a controlled link.
OBSERVER_GAIN = 0.5  # A whole step would be unstable for a robot that is lighter than its model.
CREEP = 1e-6  # In rad/s or m/s. Friction fades below it, so that a torque which makes up for it does not flicker.
LONGEST_PERIOD = 0.2  # In s. A longer wait between two calls was a pause, not a rate.
WEAK_LEVERAGE = 0.05  # A direction is let go in which a radian moves the link by less than this share of its reach.
APPROACH_SPEEDS = 1.0, 3.0  # Default gains close a large error no faster, in reaches and in radians a second.
SLOWEST_SWING = 5.0  # In rad/s. An axis with no stiffness is damped as one that swings this fast.
GRIP_SPEED_GAIN = 0.5  # The share of an error in speed that one period takes away.
GRIP_STALL = 0.25  # As a share of the speed.
GRIP_TRAVEL = 1e-3  # In rad*. After so much, the direction in which the fingers open is found anew.
SUPPORT_FREQUENCY = 20.0  # In rad/s. Feedback that moves the whole robot's mass any faster makes it hop.
SUPPORT_COMPLIANCE = 1e-2  # As a share of the robot's own yielding. It spreads the load over more points than needed.
SUPPORT_FRICTION_SHARE = 0.4  # Only this is counted on, since a foot that slips under the weight is flung away,
SUPPORT_MAX_FRICTION = 1.0  # and of no larger coefficient.
SUPPORT_REACH = 0.01  # In m.
