"""Counts the words of the files that it is given. Record its marked zones, or with `-m zonetick` all its functions too:

    zonetick record -o t.ztk -- python3 words.py FILE...
    zonetick record -o t.ztk -- python3 -m zonetick words.py FILE...
"""
import asyncio
import sys
from collections import Counter
from pathlib import Path

import zonetick


def normal(word: str) -> str:
    return word.lower()


@zonetick.zone
def count(text: str) -> Counter[str]:
    zonetick.value("characters", len(text))
    return Counter(map(normal, text.split()))


async def load(path: Path) -> Counter[str]:
    with zonetick.zone("read"):
        zonetick.text(path.name)
        text = await asyncio.to_thread(path.read_text, errors="replace")
    return count(text)


async def main(paths: list[str]) -> None:
    total: Counter[str] = Counter()
    for words in await asyncio.gather(*(load(Path(path)) for path in paths)):
        total += words
        zonetick.plot("different words", len(total))
    print(total.most_common(3))


asyncio.run(main(sys.argv[1:]))
