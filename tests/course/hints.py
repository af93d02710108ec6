"""What a student does who follows each hint to the letter, and reads figures off the screen.

Each entry is a part of the hint's text, and one piece of code for each way that it offers.
"""

HINTS = {
    "1.1": (
        "`clusters` and `target`",
        "mine = SparxWidget(model, X.iloc[130], clusters=3, target='Grignolino', "
        "class_names=wines)",
    ),
    "1.2": (
        "most negative figure",
        "feature = mine.explanation.reasons()['effect'].idxmin()",
        "feature = mine.explanation.to_frame('features')['effect'].idxmin()",
    ),
    "1.3": (
        "drag the strongest reason to its lowest value",
        "edits = {reasons.index[0]: X[reasons.index[0]].min()}",
        "edits = explanation.counterfactuals()[0]['changes']",
    ),
    "1.4": ("its row in", "group = explanation.flows().loc['flavanoids'].round(3).idxmax()"),
    "2.1": ("outcome's bias", "strength = round(1 / (1 + 2.718 ** -(4 * 1.9 - 3.5)), 2)"),
    "2.2": ("base score", "new_weights, new_bias = (-5, -5), 3"),
    "2.3": (
        "deep.qaf.iterations([0, 1])",
        "seen = [str(each[-1]) for each in deep.qaf.iterations([0, 1])]\n"
        "updates = seen.index(seen[-1])",
    ),
    "3.1": (
        "explain(..., data=rows)",
        "rows = all_train.drop(columns='is_recid')\n"
        "half = explain(train(rows), data=rows)\n"
        "feature = half.reasons().index[0]",
        "feature = half.to_frame('features').index[0]",
    ),
    "3.2": (
        "Whole percentages",
        "def risk(sex): return model.predict_proba(X_test.assign(sex=sex))[:, 1].mean()\n"
        "shift = round(risk('male'), 2) - round(risk('female'), 2)",
        "shift = round(as_male.mean() - as_female.mean(), 2)",
    ),
    "3.3": (
        "Whole percentages",
        "gap = means.round(2)['African-American'] - means.round(2)['Caucasian']",
        "gap = round(means['African-American'] - means['Caucasian'], 2)",
    ),
    "3.4": (
        "with this person's `priors`",
        "alike = widget.explanation.with_options(reference=X_train.query('priors == @p', "
        "local_dict={'p': person['priors']}))",
    ),
    "4.1": (
        "Halve it until",
        "tries = (explain(model, x, X, clusters=2, radius=r) for r in (0.5, 0.25, 0.125))\n"
        "narrow = next(each for each in tries if each.faithfulness.faithful)",
    ),
    "4.2": (
        "`before` and `after`",
        "seen = {name: four.silence(name)['model'] for name in 'ABCD'}\n"
        "argument = max(seen, key=lambda n: round(abs(seen[n]['after'] - seen[n]['before']), 2))",
    ),
    "4.3": (
        "pairs from `top`",
        "features = next([*p] for p in combinations(top['Reasons'], 2) if without([*p]) < 0.5)",
    ),
    "5.1": ("the two cancel", "relevance = (a * w + b / 8).round(2).tolist()"),
    "5.2": (
        "copy.deepcopy(model)",
        "changed = copy.deepcopy(model)\nfor each in changed[-1].intercepts_: each[:] = 0",
    ),
    "6.1": (
        "`target` and `grouping`",
        "tiger = ImageWidget(model, data.chelsea(), preprocess=preprocess, target='tiger cat', "
        "grouping='nmf')",
    ),
    "6.2": (
        "around row 140 and column 290. Centre a box of 150 rows and 240 columns",
        *(
            f"covered = data.coffee().copy(); covered[{r - 75}:{r + 75}, {c - 120}:{c + 120}] = 128"
            for r, c in [(140, 290), (135, 285), (145, 295)]
        ),
    ),
    "7.1": (
        "longest blue bar",
        "culprit = SparxWidget(model, review).explanation.reasons()['effect'].idxmax()",
    ),
    "7.2": (
        "Whole percentages",
        "rise = round(positive(sentence.replace('too', '')), 2) - round(positive(sentence), 2)",
        "seen = widget.explanation.what_if({'text': sentence.replace('too ', '')})['model']\n"
        "rise = round(seen['after'] - seen['before'], 2)",
    ),
    "7.3": (
        "three with the highest effect",
        "seen = explain(model, ' '.join(neutral), target='negative').reasons()\n"
        "added = seen['effect'].nlargest(3).index",
    ),
    "8.1": (
        "`target` and `reference`",
        "eight = explainer.explain(X_test[1], target=9, reference=nines)",
    ),
    "8.2": (
        "nsmallest(4)",
        "forged = X_test[1].copy()\n"
        "at = [*map(place, eight.reasons()['effect'].nsmallest(4).index)]\n"
        "forged[at] = average_nine[at]; forged = forged.reshape(8, 8)",
    ),
    "8.3": (
        "the first module",
        "early = tracer.explain(new_images[430], layer=next(cnn.named_children())[0], **question)",
    ),
    "9.1": (
        "overall.explanation.rules()",
        "columns = list(overall.explanation.rules()['when']['R1'])",
    ),
    "9.2": ("break one at a time", "first, second = {'age': 50}, {'sex': 'male'}"),
    "9.3": (
        "press **Reject**",
        "overall = SparxWidget(overall.explanation); overall.rejected = [['R1']]\n"
        "repair = overall.repair",
    ),
    "9.4": (
        '"accuracy, all cases"',
        "seen = repair.compare(new, repays).round(2).loc['accuracy, all cases']\n"
        "gain = seen['after'] - seen['before']",
    ),
    "9.5": (
        "explain(blind, data=rows).rules()",
        "(proxy,) = set(explain(blind, data=rows).rules()['when'].iloc[0]) - {'age'}",
    ),
    "10.1": ("audit(model, new, repays", "columns = list(report.weak_spots()['when']['W1'])"),
    "10.2": ("by_sex.gap()", "feature = by_sex.gap().index[0]"),
    "10.3": (
        "`corrected.teach`",
        "repair = corrected.teach(rising='income').teach(falling=['late payments', 'debt'])",
    ),
    "10.4": ("against=model", "second = audit(repair.model, later, later_repays, against=model)"),
}
