package com.example.shop;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.springframework.stereotype.Service;

/** Innocent, though it looks guilty: it allocates the most, and has a cache that fills up and then stays full. */
@Service
class Catalog {
    record Product(int id, String name, String description, long cents) {}

    private static final int PAGES = 100;
    private static final int PRODUCTS_PER_PAGE = 40;

    private final Map<Integer, List<Product>> pages = new ConcurrentHashMap<>();

    List<Product> page(int number) {
        return pages.computeIfAbsent(Math.floorMod(number, PAGES), Catalog::load);
    }

    List<Product> search(int page, String word) {
        return page(page).stream().filter(product -> product.description().toUpperCase().contains(word)).toList();
    }

    private static List<Product> load(int page) {
        return IntStream.range(page * PRODUCTS_PER_PAGE, (page + 1) * PRODUCTS_PER_PAGE)
            .mapToObj(id -> new Product(id, "Product " + id, ("Made of steel " + id % 8 + ". ").repeat(150), id))
            .toList();
    }
}
