"""A Scrapy extension that sends each crawl to the portal as a live run."""

import logging
import os
from collections.abc import Mapping
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings
from scrapy.utils.asyncio import run_in_thread

from scrapeqc.client import Client, LiveRun, PortalError
from scrapeqc.wording import counted, listed

logger = logging.getLogger(__name__)

SETTINGS = ("URL", "API_KEY", "ROBOT", "TRIAL", "PATIENCE", "UNSENT")
# The crawl did all that it was asked to. Any other reason cut it short.
COMPLETE = ("finished", "closespider_itemcount", "closespider_pagecount")
TROUBLES = {
    "retry/max_reached": ("request", "reached the limit of retries"),
    "httperror/response_ignored_count": ("response", "had an HTTP error status"),
    "downloader/exception_count": ("download", "failed"),
    "robotstxt/forbidden": ("request", "forbidden by robots.txt"),
    "spider_exceptions/count": ("error", "in the spider"),
}


def failure_of(reason: str, stats: Mapping[str, Any]) -> str | None:
    """Scrapy says `finished` even if every request failed. A crawl that lost only some of its
    requests has not failed: Data QC judges what it got."""
    troubles = [
        f"{counted(stats[name], noun)} {what}"
        for name, (noun, what) in TROUBLES.items()
        if stats.get(name)
    ]
    details = f": {listed(troubles, most=len(TROUBLES))}." if troubles else "."
    if reason not in COMPLETE:
        return f"The crawl was stopped early ({reason}){details}"
    if troubles and not stats.get("item_scraped_count"):
        return f"The crawl got no records{details}"
    return None


class ScrapeQC:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._settings = _settings_of(crawler)
        self._run: LiveRun | None = None
        self._lost = 0
        try:
            self._client = Client(
                self._settings["URL"],
                self._settings["API_KEY"],
                patience=self._settings.getfloat("PATIENCE", 30),
                unsent=self._settings["UNSENT"],
                progress=False,
            )
        except PortalError as error:
            raise NotConfigured(str(error)) from error
        self._mode = "trial" if self._settings.getbool("TRIAL") else "normal"
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.item_scraped, signals.item_scraped)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def spider_opened(self, spider: Spider) -> None:
        self._run = self._client.live(self._settings["ROBOT"] or spider.name, mode=self._mode)

    def item_scraped(self, item: Any) -> None:
        if self._run:
            try:
                self._run.add(ItemAdapter(item).asdict())
            except Exception:
                self._lost += 1
                raise  # Scrapy logs it, and goes on.

    async def spider_closed(self, reason: str) -> None:
        if not (run := self._run):
            return
        failure = failure_of(reason, self._crawler.stats.get_stats())
        if self._lost and not failure:
            failure = f"{counted(self._lost, 'record')} could not be written; see the crawl's log."
        await (run_in_thread(run.fail, failure) if failure else run_in_thread(run.finish))
        if run.sent:
            logger.info("Sent run %s to %s. %s", run.id, self._client.url, failure or "")


def _settings_of(crawler: Crawler) -> Settings:
    """Scrapy's own settings come first, then the environment."""
    settings = Settings()
    for name in SETTINGS:
        value = crawler.settings.get(f"SCRAPEQC_{name}", os.environ.get(f"SCRAPEQC_{name}"))
        if value not in (None, ""):
            settings.set(name, value)
    return settings
