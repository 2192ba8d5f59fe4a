package com.example;

import heapsnoop.junit.HeapCheck;
import org.junit.jupiter.api.Test;

/** Each of these fails. Maven runs them only by name: {@code mvn test -Dtest=FailingExample}. */
class FailingExample {
    private volatile Entity latest;

    @Test
    @HeapCheck("tlab share of class com.example.Entity < 10%")
    void falseRule() {
        for (int id = 0; id < 10_000; id++) latest = new Entity(id);
    }

    @Test
    @HeapCheck(value = "tlab share of class com.example.Entity > 90%", interval = "1g")
    void tooFewSamples() {
        latest = new Entity(0);
    }
}
