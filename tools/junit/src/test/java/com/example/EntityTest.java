package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import heapsnoop.junit.HeapCheck;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class EntityTest {
    private final List<Entity> page = new ArrayList<>();

    @Test
    @HeapCheck({
        "tlab share of class com.example.Entity > 90%",
        "allocated objects of class com.example.Entity = 10000",
        "live objects of class com.example.Entity = 100",
        "live bytes of package com.example < 1MiB",
    })
    void keepsOnlyTheLastPage() {
        for (int id = 0; id < 10_000; id++) {
            if (page.size() == 100) page.clear();
            page.add(new Entity(id));
        }
        assertEquals(9_900, page.get(0).id);
    }
}
