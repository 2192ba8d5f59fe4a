// Each line that ends in a comment allocates in code that the compiler has inlined.

@Volatile
var sink: Any? = null

class Item(val id: Int)

@Suppress("NOTHING_TO_INLINE")
inline fun buffer() = LongArray(64)

fun work() {
    val items = (1..200).map { Item(it) } // in the library's map, and in a lambda
    sink = items.associateBy { it.id } // in associateBy
    sink = buffer() // in a function of this file
    sink = items.sortedBy {
        sink = ShortArray(64) // in a class that is copied from Comparisons.kt
        it.id
    }
}

fun main() {
    println("ready")
    generateSequence(::readlnOrNull).forEach { line ->
        repeat(line.toInt()) { work() } // a caller
        println("done")
    }
}
