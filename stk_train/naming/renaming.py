"""A tree's topics get their names from a language model. Whatever goes wrong, a topic keeps the name that it had."""

from dataclasses import replace

import httpx2

from stk_train.config.names import NamesConfig
from stk_train.console import progress, say
from stk_train.naming.chat import Chat, ChatError
from stk_train.naming.prompt import compose_messages, read_reply
from stk_train.records import Records
from stk_train.topics.keywords import fold_phrase
from stk_train.topics.naming import Topic
from stk_train.topics.tree import TopicTree

_TITLE_CHARACTERS, _SIBLINGS = 200, 30
_FAILURES_IN_A_ROW = 3


def rename_topics(tree: TopicTree, records: Records, config: NamesConfig) -> TopicTree:
    """`tree`, named by the model in `config` from its keywords and the titles of typical `records`.

    With no model, nothing is sent. A name that the user gave is kept.
    """
    if not config.model:
        return tree
    levels = [list(level) for level in tree.levels]
    asked = [
        (level, one) for level in levels for one in level if one.size and one.keywords and not one.is_named_by_user
    ]
    say(
        f"Sending to {config.url} ({config.model}), for each of {len(asked):,} topics: its keywords, "
        f"its siblings' names, and the titles (or first {_TITLE_CHARACTERS} characters) of up to five records."
    )
    named = failures = 0
    with httpx2.Client() as client, progress("Naming", len(asked), "topic") as bar:
        chat = Chat(config, client)
        for level, topic in asked:
            try:
                reply, failures = read_reply(chat.ask(_compose(topic, level, records))), 0
            except ChatError as error:
                reply, failures = None, failures + 1
                if failures == min(_FAILURES_IN_A_ROW, len(asked)):
                    say(f"The server failed {failures} times in a row ({error}), so it is not asked again.")
                    break
            taken = {fold_phrase(one.name) for one in level if one.size and one.number != topic.number}
            if reply and fold_phrase(reply[0]) not in taken:
                level[topic.number] = topic.model_copy(update={"name": reply[0], "summary": reply[1]})
                named += 1
            bar.update()
    say(f"The model named {named:,} topics. The other {len(asked) - named:,} keep their built-in names.")
    return replace(tree, levels=tuple(map(tuple, levels)))


def _compose(topic: Topic, level: list[Topic], records: Records) -> list[dict[str, str]]:
    fields = zip(*(records.list_field(name, topic.typical) for name in ("title", "abstract")), strict=True)
    siblings = [one.name for one in level if one.size and one.parent == topic.parent and one.number != topic.number]
    titles = [(title or abstract)[:_TITLE_CHARACTERS] for title, abstract in fields]
    return compose_messages(topic.keywords, titles, siblings[:_SIBLINGS])
