package com.example.shop;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Service;

/** The leak: keeps each order's receipt for a retry, and never drops one. A library allocates the bytes. */
@Service
class Receipts {
    private final Map<Long, byte[]> byOrder = new ConcurrentHashMap<>();
    private final ObjectMapper json;

    Receipts(ObjectMapper json) {
        this.json = json;
    }

    byte[] issue(long order, Object contents) throws JsonProcessingException {
        byte[] receipt = byOrder.get(order);
        if (receipt == null) {
            receipt = json.writeValueAsBytes(contents);
            byOrder.put(order, receipt);
        }
        return receipt;
    }
}
