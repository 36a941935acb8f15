import gin
import pysc2_evolved.env.sc2_env  # noqa: F401 (it logs as it is imported, which no test should see)
import pytest

from sparring import api
from sparring.assembly.config import configured
from sparring.assembly.gin_files import Preview
from sparring.assembly.shipped import shipped_configs
from sparring.core.errors import SparringError
from tests.football import replay_engine
from tests.helpers import TIC_TAC_TOE, agent_and_env


def describe(*bindings, **options):
    return api.describe_config("big2_ppo", gin_bindings=bindings, **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_config_prints_as_a_file_that_builds_the_same_run(name, tmp_path, caplog, monkeypatch):
    replay_engine(monkeypatch)
    is_general = name in ("ppo", "ppo_lstm", "a2c", "alphazero", "dqn", "best_response", "td", "auto")
    text = api.describe_config(name, game=TIC_TAC_TOE if is_general else None)
    (tmp_path / "copy.gin").write_text(text)
    with configured(tmp_path / "copy.gin", [], [], {}) as copy:  # The same bindings need no second build.
        assert copy.text == text
    assert not caplog.text


def test_flags_override_bindings_which_override_files_and_defaults_are_shown(tmp_path):
    (tmp_path / "more.gin").write_text(
        "Run.tables = 8\nRun.rollout_length = 4\nLAMBDA = 0.5\nGAE.lam = %LAMBDA"
    )
    lines = describe(
        "Run.tables = 9", "Run.steps = 1", gin_files=[tmp_path / "more.gin"], steps=77
    ).splitlines()
    expected = [
        "Run.tables = 9",
        "Run.rollout_length = 4",
        "Run.steps = 77",
        "GAE.lam = 0.5",
        "soap.beta_2 = 0.99",
    ]
    assert set(expected) <= set(lines)


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("PPO.learning_rat = 0.1", "Did you mean 'PPO.learning_rate'"),
        ("ppo.learning_rate = 0.1", "Did you mean 'PPO'"),
        ("PPO.advantages = @GEA()", "Did you mean 'GAE'"),
        ("PPO.discount = %GAMMA", "Unknown macro 'GAMMA'"),
        ("PPO.discount = 1.5", "PPO.discount must be a number from 0 to 1, not 1.5"),
        ("PPO.discount = 'high'", "PPO.discount must be a number"),
        ("PPO.learning_rate = -1", "PPO.learning_rate must be a number of at least 0"),
        ("PPO.learning_rate = @rate/Linear", r"something like 0.1 or @Linear\(\)"),
        ("PPO.learning_rate = @Cosine()", "Cosine.start has no default"),
        ("PPO.advantages = @GAE", r"something like @GAE\(\)"),
        ("PPO.value_loss = @huber_penalty", "something like @squared_error, not @huber_penalty"),
        ("PPO.entropy = @squared_error", "something like @exact_entropy, not @squared_error"),
        ("PPO.network = @QNetwork", "something like @ActorCritic, not @QNetwork"),
        ("if_hidden/Run.onednn = False", "a plain value"),
        ("Run.onednn = %FAST", "a plain value"),
        ("rate/Linear.clock = 'step'", "Did you mean 'steps'"),
        ("rate/Linear.clock = 'steps'", "Linear.span must be a number above 0"),
        ("ActorCritic.torso = @LSTM()", "a recurrent layer goes in core"),
        ("ActorCritic.core = @MLP()", "a recurrent layer goes in core"),
        ("ActorCritic.normalize_observations = 'False'", "something like True"),
        ("torso/MLP.widths = (0,)", "MLP.widths must be a whole number"),
        ("Run.tables = 0", "Run.tables must be a whole number from 1"),
        ("Run.tables = 2.5", "Run.tables must be a whole number"),
        ("Run.rollout_length = 1_000_000_000", r"needs [\d,]+ bytes.*Run.rollout_length"),
        ("Run.game = 'big3'", "Did you mean 'big2'"),
        ("Run.game = big2", "not gin syntax"),
        ("Run.tables = (1", "not gin syntax"),
        ("game.jokers = 2", "Unknown big2 argument"),
        ("Run.encoding = 'card'", "Did you mean 'cards'"),
        ("Run.encoding = 'slots'", "Big2MoveScorer needs"),
        ("Run.players = ('learner', 'gredy')", "Did you mean 'greedy'"),
        ("Run.players = ('random',)", "No seat learns"),
        ("Run.learning_seats = (4,)", "from 0 to 3"),
        ("Run.evaluation_opponent = 'rando'", "Did you mean 'random'"),
        ("Run.steps = 100", "steps, minutes or games"),
    ],
)
def test_a_bad_binding_is_explained_before_anything_is_written(binding, message, tmp_path):
    with pytest.raises(SparringError, match=message) as caught:
        api.train("big2_ppo", tmp_path / "run", gin_bindings=[binding])
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "run" / "run.json").exists()


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("rat/Linear.start = 0.1", "Did you mean 'rate/Linear.start'"),
        ("learning_rat = 0.1", "Did you mean 'PPO.learning_rate'"),
        ("Linear.start = 1e-5", "nothing in this run uses Linear.start. Did you mean 'rate/Linear.start'"),
        ("NStep.n = 3", "nothing in this run uses NStep.n"),
    ],
)
def test_a_binding_that_nothing_uses_is_reported(binding, message, caplog):
    describe(binding)
    assert message in caplog.text


def test_a_binding_reaches_a_part_that_is_there_by_default():
    with pytest.raises(SparringError, match=r"DensePolicy\.initial_scale must be"):
        api.describe_config("ppo", game="snake", gin_bindings=["DensePolicy.initial_scale = 0"])


def test_replacing_a_schedule_does_not_blame_the_shipped_config(caplog):
    assert "rate/Linear" not in describe("PPO.learning_rate = 1e-3")
    assert not caplog.text


def test_unknown_configs_and_files():
    with pytest.raises(SparringError, match="Did you mean 'big2_ppo'"):
        api.describe_config("big2_pop")
    with pytest.raises(SparringError, match=r"absent\.gin does not exist"):
        describe(gin_files=["absent.gin"])


def test_an_include_is_found_beside_its_file_and_errors_name_the_line(tmp_path):
    (tmp_path / "main.gin").write_text("include 'big2_ppo.gin'\ninclude 'part.gin'\n")
    (tmp_path / "part.gin").write_text("Run.tables = 12\n")
    assert "Run.tables = 12" in api.describe_config(tmp_path / "main.gin")
    for text, message in [
        ("Run.tabels = 1", "line 2: Unknown"),
        ("Run.tables 1", "line 2: .*syntax"),
        ("include 'main.gin'", "itself"),
    ]:
        (tmp_path / "part.gin").write_text(f"# A comment\n{text}\n")
        with pytest.raises(SparringError, match=rf"part\.gin, .*{message}"):
            api.describe_config(tmp_path / "main.gin")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_gin_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "My File.GIN").write_bytes("# Café\r\n\r\nRun.tables\t=  12 \r\n".encode(encoding))
    assert describe(gin_files=[tmp_path / "My File.GIN"]) == describe("Run.tables = 12")


def test_a_gin_file_can_name_a_users_own_class(tmp_path):
    (tmp_path / "my_schedules.py").write_text(
        "import dataclasses, gin\n"
        "from sparring.api.parts import Schedule\n"
        "@gin.register\n"
        "@dataclasses.dataclass(frozen=True, kw_only=True)\n"
        "class Squared(Schedule):\n"
        "    def curve(self, time): return self.start * (1 - time) ** 2\n"
    )
    (tmp_path / "mine.gin").write_text(
        "import my_schedules\nPPO.clip_range = @Squared()\nSquared.start = 0.3\n"
    )
    lines = describe(gin_files=[tmp_path / "mine.gin"]).splitlines()
    assert {"import my_schedules", "Squared.start = 0.3"} <= set(lines)


def test_a_runs_bindings_can_be_previewed_through_includes_and_overrides():
    preview = Preview()
    preview.read_file(shipped_configs()["atari_ppo_lstm"])
    assert preview.run["onednn"] is True
    preview.read_overrides([], ["import absent_module", "Run.onednn = False"])
    assert preview.run["onednn"] is False


def test_a_conditional_binding_holds_only_for_its_kind_of_game_and_can_be_overridden():
    def tables(game, *bindings):
        with configured("ppo", [], bindings, {"game": game}) as config:
            return config.run.tables

    assert [tables("snake"), tables("big2"), tables("big2", "Run.tables = 3")] == [16, 256, 3]
    assert [tables(game, "if_pictures/Run.tables = 5") for game in ("snake", "big2")] == [5, 256]
    with pytest.raises(SparringError, match="Did you mean 'if_hidden'"):
        tables("big2", "if_hiden/Run.tables = 3")


def test_a_programs_own_bindings_outlast_a_call():
    scale = gin.configurable("their_scale", module="theirs")(lambda factor=1: factor)
    gin.bind_parameter("their_scale.factor", 3)
    assert "Run.tables = 9" in api.describe_config("big2_ppo", gin_bindings="Run.tables = 9")
    assert scale() == 3
    gin.clear_config()


def test_a_users_configurable_gets_its_binding_where_their_own_code_calls_it(tmp_path):
    (tmp_path / "my_direct.py").write_text(
        "import gin\n"
        "gin.constant('my_direct.TENTH', 0.1)\n"
        "@gin.configurable\n"
        "def my_factor(value=1): return value\n"
        "@gin.register\n"
        "def my_rate(start=gin.REQUIRED): return start * my_factor()\n"
    )
    (tmp_path / "mine.gin").write_text(
        "import my_direct\nPPO.learning_rate = @my_rate()\nmy_factor.value = 3"
    )
    with pytest.raises(SparringError, match=r"my_rate\.start has no default"):
        describe(gin_files=[tmp_path / "mine.gin"])
    with agent_and_env("big2_ppo", f"include '{tmp_path}/mine.gin'", "my_rate.start = %TENTH") as (
        agent,
        _,
        config,
    ):
        assert agent.learning_rate == pytest.approx(0.3) and config.bindings["my_rate.start"] == "%TENTH"
    assert gin.get_bindings("my_factor") == {}
