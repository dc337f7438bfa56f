"""Run by `scrapy runspider`."""

import scrapy


class Shop(scrapy.Spider):
    name = "crawled"

    async def start(self):
        yield scrapy.Request(self.site)

    def parse(self, response):
        for product in response.css("li"):
            yield {
                "url": product.css("a::attr(href)").get(),
                "price": product.css(".price::text").get(),
            }
