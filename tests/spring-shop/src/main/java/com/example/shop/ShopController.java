package com.example.shop;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.util.List;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ShopController {
    private final Catalog catalog;
    private final Receipts receipts;

    ShopController(Catalog catalog, Receipts receipts) {
        this.catalog = catalog;
        this.receipts = receipts;
    }

    @GetMapping("/products")
    List<Catalog.Product> search(@RequestParam int page, @RequestParam String word) {
        return catalog.search(page, word);
    }

    @PutMapping(path = "/orders/{order}", produces = MediaType.APPLICATION_JSON_VALUE)
    byte[] order(@PathVariable long order) throws JsonProcessingException {
        return receipts.issue(order, catalog.page(Long.hashCode(order)).subList(0, 12));
    }
}
