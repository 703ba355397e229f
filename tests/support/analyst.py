"""Invented patents for the report's tests: hostile titles, years with a planted trend, and Chinese."""

import random

from tests.support.texts import make_records

HOSTILE = ["<script>alert(1)</script>", "=1+1", '</script><img src=x onerror="alert(2)"><!--', "<r>&</r>", "{=2+2}"]
CHINESE_TOPICS = [
    ["储氢合金", "稀土", "熔炼炉", "负极"],
    ["质子交换膜", "电解槽", "双极板", "电流密度"],
    ["液化天然气", "制冷剂", "换热器", "压缩机"],
]


def make_patents():
    """200 with text, one repeat and one with none. Electrolysis is recent, and the other topics are older."""
    records, generator = make_records(200), random.Random(0)
    for record in records:
        record["year"] = generator.randint(*((2020, 2024) if record["topic"] == "electrolysis" else (2010, 2021)))
    for record, title in zip(records, HOSTILE, strict=False):
        record["title"] = title
    records[5]["title"] = "anode 质子交换膜 H<sub>2</sub>"
    return [*records, {**records[10], "id": "again"}, {"id": "empty"}]


def make_chinese_patents(count):
    generator, records = random.Random(0), []
    for index in range(count):
        one, two, three = generator.sample(CHINESE_TOPICS[index % 3], 3)
        abstract = f"本发明公开了一种{one}，涉及{two}技术领域。所述{one}包括{two}和{three}，所述{three}与{two}连接。"
        # Boilerplate that one cluster alone has would otherwise be its most distinctive term.
        extra = ["本实用新型具有结构简单的优点。", "本申请提供上述装置的制备方法。", ""][index % 3]
        records.append({"标题": f"一种{one}及其制备方法", "摘要": abstract + extra, "申请年": 2015 + index % 7})
    return records
