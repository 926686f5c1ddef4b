"""Grade a board by trying every piece, in plain Python that shares nothing with the solver."""

from functools import cache
from itertools import product


def _size(finding, measure):
    along, across = finding.box_mm[2:]
    sizes = {"diameter": (along + across) / 2, "across": across, "length": along, "size": max(along, across)}
    return sizes.get(measure, finding.strength)


def _counts(finding, limit, rules, width_mm):
    size = _size(finding, "diameter" if "knot" in finding.defect else "size")
    from_edge = min(finding.box_mm[1], width_mm - finding.box_mm[1] - finding.box_mm[3])
    return (
        finding.defect in limit.classes
        and size > rules.ignored_mm
        and (_size(finding, "size") if limit.by_longest_side else size) >= limit.from_mm
        and (limit.above_strength is None or finding.strength > limit.above_strength)
        and (limit.zone != "edges" or from_edge < limit.zone_mm)
    )


def _passes(findings, limit, start, end, width_mm, step):
    def overlaps(a, b):
        return [
            (min(one.end_mm, b) - max(one.start_mm, a), one) for one in findings if one.start_mm < b and one.end_mm > a
        ]

    inside = overlaps(start, end)
    if not inside or not (limit.most or limit.width_percent):
        return not inside
    metres = [overlaps(x, min(x + 1000, end)) for x in range(start, end, step // 2)] if "metre" in limit.measure else []
    match limit.measure:
        case "count":
            return len(inside) <= limit.most
        case "count_per_metre":
            return max(map(len, metres)) <= limit.most
        case "length_per_metre":
            return max(sum(mm for mm, _ in metre) for metre in metres) <= limit.most
        case "length_percent":
            covered = sum(step for x in range(start, end, step) if overlaps(x, x + step))
            return covered * 100 <= limit.most * (end - start)
        case "area_percent":
            return sum(mm * one.box_mm[3] for mm, one in inside) * 100 <= limit.most * (end - start) * width_mm
    return max(_size(one, limit.measure) for _, one in inside) <= limit.most + limit.width_percent * width_mm / 100


def checker(result, rules, step):
    """Return a function that tells whether a piece meets a grade. Findings and pieces must lie on a grid of `step`."""
    wide = [face.name for face in result.faces if "edge" not in face.name]

    @cache
    def face_passes(face, limit, start, end):
        own = [one for one in result.findings if one.face == face.name and _counts(one, limit, rules, face.width_mm)]
        zone = min(limit.zone_mm, end - start)
        spans = [(start, start + zone), (end - zone, end)] if limit.zone == "ends" else [(start, end)]
        return all(_passes(own, limit, *span, face.width_mm, step) for span in spans)

    def applies(limit, face, better):
        is_wide = face.name in wide
        sides = {"all": True, "faces": is_wide, "edges": not is_wide, "better": face.name == better}
        return sides[limit.side] and limit.face in ("", face.name)

    def meets(grade, start, end):
        return any(
            all(
                face_passes(face, limit, start, end)
                for face in result.faces
                for limit in rules.grades[min(grade + (face.name == pith), len(rules.grades) - 1)].limits
                if applies(limit, face, better)
            )
            for better, pith in product(wide, wide if rules.pith_face == "either" else [rules.pith_face])
        )

    return meets


def best_value(result, rules, step):
    """Give the value of the best solution whose cuts lie on the grid."""
    meets, last = checker(result, rules, step), result.seen_mm - rules.end_trim_mm
    pieces = [
        (start, start + length, length * (price - rules.chips_price) / 1000)
        for index, grade in enumerate(rules.grades)
        for length, price in grade.prices.items()
        for start in range(rules.end_trim_mm, last - length + 1, step)
        if meets(index, start, start + length)
    ]
    gains = [0, *(gain for *_, gain in pieces)]
    if rules.cuts_in_two:
        gains += [one[2] + other[2] for one in pieces for other in pieces if one[1] + rules.kerf_mm <= other[0]]
    return max(gains) + rules.chips_price * result.length_mm / 1000
