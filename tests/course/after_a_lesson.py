"""Each check passes its solution and fails wrong answers, and the prose matches the outputs.

These tests run in a lesson's own kernel, after its last cell, as in ``pytest notebooks/03*``.
Each must have ``lesson_<number>`` in its name or its id.
"""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logit

from sparx_widgets import audit, explain
from sparx_widgets.course import check
from sparx_widgets.course.checking import CHECKS
from tests.course.hints import HINTS
from tests.course.lessons import cells, checks, solved, untouched

# Likely mistakes, with a part of the advice that each should get.
WRONG = {
    "1.1": {
        "mine = widget": "another wine",
        "mine = mine.explanation.with_options(target=2)": "Grignolino",
        "mine = mine.explanation.with_options(clusters=2)": "three arguments",
    },
    "1.2": {
        "feature = mine.explanation.to_frame('features')['effect'].idxmax()": "speaks for",
        "mine = widget": "Solve 1.1",
        "feature = 'alkohol'": "Did you mean 'alcohol'",
    },
    "1.3": {"edits = {'ash': 2.0}": "still gives", "edits = {'alcohol': 0}": "In real wines"},
    "1.4": {
        "group = explanation.flows().sum().idxmax()": "another group",
        "group = 'A'": "Nothing here is called",
    },
    "2.1": {"strength = 4.1": "sigmoid", "strength = 1.0": "bias", "strength = 0.97": "fires"},
    "2.2": {"new_weights = [4, 4]": "At (0, 1)", "new_bias = 1": "At (0, 0)"},
    "2.3": {"updates = 3": "not reached", "updates = 5": "before"},
    "3.1": {"half = overall": "still sees", "feature = 'sex'": "Another feature"},
    "3.2": {
        "shift = -shift": "reversed",
        "shift *= 100": "probabilities",
        "shift += 0.02": "twice",
        "r = X_test.assign(risk=model.predict_proba(X_test)[:, 1]).groupby('sex')['risk'].mean()\n"
        "shift = r.round(2)['male'] - r.round(2)['female']": "different people",
    },
    "3.3": {"blind = model": "still sees race", "gap = 0": "subtract", "gap *= 100": "ten points"},
    "3.4": {
        "alike = widget": "priors still has",
        "alike = alike.with_options(reference=person)": "nothing has an effect",
        "alike = case": "same person",
    },
    "4.1": {"narrow = refined": "radius", "narrow = four": "two arguments"},
    "4.2": {"argument = min(four.ids[0], key=moved)": "moves it by"},
    "4.3": {"features = ['mean symmetry'] * 2": "still gives", "features = list(X)": "one or two"},
    "5.1": {
        "relevance = a * w": "bias's share in the paper's rule",
        "relevance = a": "times its weight",
        "relevance = relevance / result.score": "fractions",
    },
    "5.2": {
        "changed = copy.deepcopy(model)": "still differ",
        "changed = model": "copy",
        "changed = copy.deepcopy(model); changed[-1].intercepts_ = [0, 0]": "shapes",
    },
    "6.1": {"tiger = cat": "tiger cat", "tiger = coffee": "photo of the cat"},
    "6.2": {
        "covered = data.coffee().copy(); covered[:140, :220] = 128": "espresso over 99%",
        "covered = data.coffee().copy(); covered[20:170, 170:410] = 128": "Centre the box",
        "covered = 0 * covered": "You changed",
    },
    "7.1": {"culprit = 'never'": "another word", "culprit = 'us'": "does not speak"},
    "7.2": {
        "rise = round(-widget.explanation.reasons()['effect']['too'], 2)": "the word's effect",
        "rise = -rise": "reversed",
    },
    "7.3": {
        "added = ['cinema', 'movie']": "still gives",
        "added = ['awful']": "Nothing here is called",
        "added = neutral": "one to three",
    },
    "8.1": {
        "eight = not_nine": "another picture",
        "eight = explainer.explain(X_test[1], reference=nines)": "target=",
        "eight = explainer.explain(X_test[1], target=9)": "reference=",
    },
    "8.2": {
        "forged = average_nine": "You changed",
        "forged = forged * 16": "between 0 and 1",
        "forged = X_test[1]": "No pixel differs",
        "forged = X_test[1].copy(); forged[0] = 1": "gives a 9 only",
    },
    "8.3": {
        "early = traced": "not the filters",
        "early = not_nine": "convolutional",
        "early = tracer.explain(new_images[430], layer='filters')": "same question",
    },
    "9.1": {
        "columns = ['sex']": "all of its columns",
        "columns = ['income', 'sex']": "does not use income",
        "overall = explain(model, applicant, past)": "all cases",
    },
    "9.2": {
        "first = {'income': 200}": "about money",
        "second = first": "two different",
        "second = {'age': 25}": "still only",
        "first = {'sex': 'man'}": "male",
    },
    "9.3": {
        "repair = overall": "pressed Reject",
        "repair = overall.explanation.reject('sex')": "by its id",
    },
    "9.4": {"gain = -gain": "reversed", "gain = 0": "not equally good"},
    "9.5": {
        "blind = model": "still sees sex",
        "proxy = 'age'": "the place of sex",
        "proxy = 'debt'": "does not use debt",
    },
    "10.1": {
        "report = audit(model, past, approved)": "new applicants",
        "report = audit(model, new, model.predict(new))": "who repays",
        "columns = ['age', 'debt']": "does not use debt",
        "columns = ['age']": "all of its columns",
    },
    "10.2": {"feature = 'income'": "Another feature", "by_sex = report": "by="},
    "10.3": {
        "repair = corrected": "Teach",
        "repair = corrected.teach(falling='income')": "income",
        "repair = explain(model, data=past).teach('income', ['debt', 'late payments'])": "keeps",
    },
    "10.4": {"second = report": "against=", "better = 'original'": "more often"},
}
every_exercise = pytest.mark.parametrize(
    "exercise", sorted(CHECKS), ids=lambda exercise: f"lesson_{int(float(exercise))}-{exercise}"
)


def feedback(exercise, names, change=""):
    names = dict(names)
    exec(change, names)
    return eval(checks(int(float(exercise)))[exercise], names)


@every_exercise
def test_a_check_passes_the_solution_and_advises_on_mistakes(exercise):
    lesson = int(float(exercise))
    waiting = feedback(exercise, untouched(lesson))
    assert not waiting and "waiting for you" in repr(waiting)
    right = feedback(exercise, solved(lesson))
    assert right and repr(right).startswith("✓"), right
    for mistake, advice in WRONG[exercise].items():
        wrong = feedback(exercise, solved(lesson), mistake)
        assert not wrong and advice in repr(wrong), mistake


@every_exercise
def test_following_the_hint_passes_the_check(exercise):
    lesson, (words, *ways) = int(float(exercise)), HINTS[exercise]
    (task,) = (text for text in cells(lesson, "markdown") if f"### {exercise} " in text)
    assert words in task.partition("<summary>Hint")[2] and ways
    for way in ways:
        result = feedback(exercise, solved(lesson), way)
        assert result, (way, result)


@every_exercise
def test_an_answer_of_the_wrong_kind_gets_advice_and_no_traceback(exercise):
    lesson = int(float(exercise))
    (cell,) = (text for text in cells(lesson, "code") if text.endswith(checks(lesson)[exercise]))
    for name in re.findall(r"^(\w+) = \.\.\.", cell, re.M):
        for nonsense in ("None", "'?'", "[]", "{1: print}", "print", "float('nan')"):
            wrong = feedback(exercise, solved(lesson), f"{name} = {nonsense}")
            assert repr(wrong).startswith("✗"), (name, nonsense)


def test_in_lesson_9_the_rule_is_still_the_answer_after_pressing_reject():
    pressed = "overall = SparxWidget(overall.explanation); overall.rejected = ['R1']"
    assert feedback("9.1", solved(9), pressed)


def test_the_claims_of_lesson_1():
    it = SimpleNamespace(**solved(1))
    assert it.widget.explanation.target == 0 and it.model.predict(it.X.iloc[[130]]) == 2
    measured = it.widget.explanation.faithfulness
    assert measured.agreement > 0.9 and measured.baseline < 0.8
    assert "alcohol" in " ".join(
        it.widget.explanation.to_frame("features")["effect"].nlargest(4).index
    )
    leaders = (it.explanation.with_options(reference=it.X[it.y == k]).reasons() for k in (1, 2))
    assert [each.index[0] for each in leaders] == ["alcohol", "flavanoids"]
    assert np.allclose(it.explanation.flows().sum(axis=1), it.reasons["effect"])
    assert it.explanation.rules().empty and it.explanation.rules().attrs["explained"] > 0.9
    assert set(it.worker.explanation.rules()["when"]["R1"]) == {"sex", "married"}
    (single_man, husband), (single_woman, wife) = (
        [it.census.predict_proba(it.people.assign(sex=s, married=m))[:, 0].mean() for m in both]
        for s in ("male", "female")
        for both in [("no", "yes")]
    )
    assert husband > single_man + 0.02 and wife < single_woman - 0.02


def test_the_claims_of_lesson_2():
    it = SimpleNamespace(**solved(2))
    assert sorted(it.overall.rules()["rule"]) == ["x0 = 0 and x1 = 1", "x0 = 1 and x1 = 0"]
    for x in it.X.to_dict("records"):
        assert it.debate.evaluate(x) == pytest.approx(
            {key: it.overall.qaf.evaluate(x)[key] for key in it.debate.evaluate(x)}, abs=1e-6
        )
    # Each of the four neurons has a twin, and is named as that is.
    named = sorted(str(it.whole.members(key)["conditions"]) for key in it.whole.ids[0])
    assert named[0] == named[1] != named[2] == named[3] and all("x0" in each for each in named)
    reasons = it.overall.reasons()
    assert set(reasons["trend"]) == {"no clear trend"}
    assert reasons["effect"].min() > 0.8 * reasons["effect"].max()
    assert explain(it.trained, data=it.X, clusters=1, **it.paper).faithfulness.agreement < 1
    assert explain(it.trained, data=it.X, **it.paper).faithfulness.agreement == 1
    assert it.as_first < -0.9 and it.as_second > 0.9
    by_hand = (it.as_first + it.as_second) / 2
    assert it.both.reasons()["effect"]["x0"] == pytest.approx(by_hand, abs=1e-4)
    assert np.ptp(it.case.reasons()["effect"]) < 0.02 and it.case.faithfulness.reasons > 0.2


def test_the_claims_of_lesson_3():
    it = SimpleNamespace(**solved(3))
    wide = explain(it.first, data=it.all_train, compression=0.2, **it.paper)
    assert wide.faithfulness.faithful
    for each in (wide, it.overall):
        assert each.to_frame("features").index[0].startswith("is_recid")
    assert it.rules.empty and "only adds its reasons up" in it.rules.attrs["note"]
    no, yes = (
        np.ptp([it.first.predict_proba(rows.assign(priors=p))[:, 1].mean() for p in levels])
        for levels in [it.X["priors"].unique()]
        for rows in (it.all_test.assign(is_recid=each) for each in ("no", "yes"))
    )
    assert abs(yes - no) < 0.05 < no
    sizes = it.many.effects(1).abs().mean()
    assert sizes["priors"] > 2 * sizes[["race", "sex"]].max() and sizes.idxmax() == "priors"
    by_race = it.many.effects(1)["race"].groupby(it.people["race"].to_numpy()).mean()
    assert by_race["African-American"] > 0 > by_race["Caucasian"]
    assert (
        it.averaged.faithfulness.agreement
        < 0.8
        < 0.9
        < it.widget.explanation.faithfulness.agreement
    )
    assert list(it.half.reasons().index[:2]) == ["priors", "is_violent_recid"]
    assert it.half.reasons("log-odds").index[0] == "is_violent_recid" and it.gap > 0.11 / 2
    assert round(1 / (it.X["is_violent_recid"] == "yes").mean()) == 9
    mine = it.widget.explanation
    ages = (mine.with_options(reference=rows).reasons() for rows in it.references.values())
    everyone, older, younger = (each["effect"]["age"] for each in ages)
    assert abs(everyone) < 0.01 and younger < -0.05 and older > 0.05
    assert list(mine.flows()) == list(it.case.flows()) == ["G1"]
    assert it.alike.reasons().index[0] == "age"


def test_the_claims_of_lesson_4():
    it = SimpleNamespace(**solved(4))
    averaged, refined = it.averaged.faithfulness, it.refined.faithfulness
    assert not averaged.faithful and "does not explain the model" in it.averaged.text()
    assert 0.4 < averaged.agreement < 0.6 and 0.85 < refined.agreement < 0.95
    curves = it.refined.tradeoff()
    assert (-curves[["structural", "intervention"]].diff()).idxmax().tolist() == [2, 2]
    assert curves["agreement"][2:].max() < refined.agreement + 0.04
    silenced = min(map(it.refined.silence, "AB"), key=lambda each: each["graph"]["after"])
    assert silenced["graph"]["after"] < 0.5 > silenced["model"]["after"]
    assert it.refined.stability()["neurons"].min() > 0.85
    assert it.line.score < 0.3 < 0.6 < it.tuned.score
    assert max(it.line.local_pred[0], it.tuned.local_pred[0]) < 0.7
    assert len(set.intersection(*(set(it.top[name]) for name in it.top))) >= 2
    assert max(it.without(it.top[name]) for name in it.top) < 0.4 < 0.7 < it.chance.median()
    assert it.narrow.faithfulness.baseline > refined.baseline + 0.1
    assert it.real.between(0.9, 1.1).all() and it.mixed.between(0.9, 1.1).mean() < 0.3
    lost = it.refined.model_output[0] - it.refined.silence("G1")["model"]["after"]
    assert abs(it.refined.flows()["G1"].sum() - lost) > 0.05


def test_the_claims_of_lesson_5():
    it = SimpleNamespace(**solved(5))
    assert (it.result.rule, it.paper.rule) == ("epsilon", "paper")
    kept = sum(it.result.bias_relevance)
    assert abs(kept) > 1 and it.result.relevance[0].sum() + kept == pytest.approx(it.result.score)
    assert [layer.sum() for layer in it.paper.relevance] == pytest.approx([it.paper.score] * 3)
    assert np.allclose(it.result.relevance[1], it.a * it.w)
    wider = it.X.assign(**{"sepal width (cm)": 9.0})
    assert np.array_equal(it.cut.predict_proba(wider), it.cut.predict_proba(it.X))
    assert it.credit["epsilon"][1] == 0 and it.credit["paper"][1] < -0.4
    assert it.paper.properties()["status"].value_counts().to_dict() == {"vacuous": 9, "held": 3}
    assert it.result.properties()["status"][1] == "violated"
    sparx = explain(it.model, it.flower, it.X, clusters=3)
    chance = sparx.model_output[2]
    assert sparx.arithmetic()["total"] == pytest.approx(chance)
    relevance, effects = it.result.relevance[0], it.effects[it.X.columns].to_numpy()
    assert relevance[:2].max() < 0 and relevance[:2].sum() < -0.4 * it.result.score
    assert effects[:2].max() < 0 and abs(effects[:2]).max() < 0.05
    assert relevance[2:].min() > 1 and effects[2:].min() > 0.2
    assert it.paper.relevance[0][:2].max() < -0.5
    assert sparx.arithmetic()["attacks"].keys() & sparx.to_relevance().arithmetic()["supports"]


def test_lesson_5_wants_the_papers_rule_whichever_result_a_copy_of_it_passes():
    it = SimpleNamespace(**solved(5))
    for result in (it.result, it.paper):
        assert check("5.1", it.a * it.w + it.b / 8, result)
        assert not check("5.1", it.a * it.w, result)


def test_the_claims_of_lesson_6():
    it = SimpleNamespace(**solved(6))
    masks = np.array([group.mask.ravel() for group in it.coffee.explanation.groups[:2]])
    assert np.corrcoef(masks).min() > 0.8
    tiger, usual = it.tiger.explanation, it.cat.explanation
    places = ({group.mask.tobytes() for group in each.groups} for each in (tiger, usual))
    assert next(places) == next(places)
    bias = it.model.classifier[-1].bias[usual.target].item()
    assert bias < 0 and usual.remainder == pytest.approx(bias, abs=0.05)
    for photo in it.photos:
        assert it.errors["epsilon", photo].max() < 1e-4
        assert it.errors["paper", photo]["filters"] < 0.01 < it.errors["paper", photo]["nmf"]


def test_lesson_6_takes_whatever_it_would_call_15_per_cent():
    paint = "covered = data.coffee().copy(); covered[65:216, 170:{}] = 128"
    assert feedback("6.2", solved(6), paint.format(411))
    assert "changed 16%" in repr(feedback("6.2", solved(6), paint.format(420)))


def test_in_lesson_6_a_photo_has_one_error_figure_and_no_note_on_the_task():
    it = SimpleNamespace(**solved(6))
    notes = " ".join(it.cat.explanation.presenter.payload(1)["views"]["graph"]["notes"])
    assert "%" not in notes and "task=" not in it.cat.explanation.text()
    assert "can only sketch it" in it.cat.explanation.text()


def test_the_claims_of_lesson_7():
    it = SimpleNamespace(**solved(7))
    mine = it.widget.explanation
    assert mine.target == "positive" and abs(mine.typical - 0.5) < 0.05
    assert list(mine.flows().filter(like="G")) == ["G1"] and not mine.reasons()["error"].any()
    counts, (into, out) = it.counter.transform(it.texts[9000:]), it.network.coefs_
    scores = logit(it.network.predict_proba(counts)[:, 1])
    assert np.corrcoef(counts @ (into @ out).ravel(), scores)[0, 1] > 0.99
    effects = it.denial.reasons()["effect"]
    assert it.denial.target == "positive" and effects["not"] < 0 < effects[["funny", "film"]].min()
    assert it.positive("the movie is not funny") < 0.5
    film, movie = (it.sentiment[it.texts.str.contains(rf"\b{w}\b")] for w in ("film", "movie"))
    assert (movie == "positive").mean() < 0.5 < (film == "positive").mean()
    assert it.sentiment[9052] == "positive" != it.model.predict([it.review])[0]
    assert it.culprit == "fails" and 0 < it.rise < -mine.reasons()["effect"]["too"]
    assert not it.use_pretrained


def test_the_claims_of_lesson_8():
    it = SimpleNamespace(**solved(8))
    assert it.y_test[[430, 1]].tolist() == it.model.predict(it.X_test[[430, 1]]).tolist() == [3, 8]
    assert it.three.model_output[9] > 0.2 and it.not_nine.typical > 0.95
    reasons = it.three.reasons()
    assert reasons["effect"][reasons["value"] == 0].sum() > 0.1
    assert it.worst == "pixel 3, 3" and it.model.predict([it.inked]) == 9
    assert 0.5 < it.agreement < 0.97
    assert it.traced.method == "traced"
    assert all(each.faithfulness.useful for each in (it.three, it.not_nine, it.traced))
    gaps = it.early.reasons()["effect"] - it.traced.reasons()["effect"]
    assert gaps.abs().max() <= 2 * it.traced.reasons()["error"].max()
    neurons = (each.flows().attrs["neurons"].values() for each in (it.early, it.traced))
    assert [sum(map(len, each)) for each in neurons] == [8, 16]
    changed = np.flatnonzero(it.forged != it.X_test[1])
    assert (it.forged < it.X_test[1])[changed[changed >= 32]].sum() >= 3


def test_the_claims_of_lesson_9():
    it = SimpleNamespace(**solved(9))
    sizes = it.overall.explanation.reasons()["effect"]
    assert list(sizes.index[:2]) == ["income", "debt"] and "sex" in sizes.index[-2:]
    assert it.model.predict_proba(it.past.iloc[[68]])[0, 1] < 0.2
    assert it.applicant["late payments"] == 0 and it.applicant["debt"] < it.past["debt"].mean()
    assert it.repair.succeeded and it.gain > 0.03
    staff = (each.score(it.new, it.staff_would_approve) for each in (it.model, it.repair.model))
    assert next(staff) > next(staff) + 0.02
    young = it.new[it.new["age"] < 33]
    women, men = (young[young["sex"] == sex] for sex in ("female", "male"))

    def mean(model, rows):
        return model.predict_proba(rows[model.feature_names_in_])[:, 1].mean()

    assert abs(mean(it.repair.model, men) - mean(it.repair.model, women)) < 0.08
    assert mean(it.blind, men) - mean(it.blind, women) > 0.25
    carers = men.assign(sector="care")
    assert mean(it.blind, carers) < mean(it.model, carers) - 0.25


def test_the_claims_of_lesson_10():
    it = SimpleNamespace(**solved(10))
    spot = it.report.weak_spots().iloc[0]
    assert {*spot["when"]} == {"age", "sex"} and spot.observed > spot.expected + 0.3
    own = audit(it.model, it.past, it.approved).weak_spots()
    assert own["cases"].sum() < 0.1 and (abs(own.observed - own.expected) < 0.2).all()
    assert it.by_sex.gap().effect["sex"] > it.by_sex.gap().effect.sum() / 2
    table = it.repair.compare()
    against = table[table.index.str.startswith("cases against")]
    assert against["before"].max() > 0.1 and against["after"].max() <= 0.02
    left = it.second.gap("male", "female").effect
    assert abs(left.sum()) < it.by_sex.gap().effect.sum() / 2
    assert left.max() > 0.005 and left.min() < -0.005
