/** Requests that keep nothing. */
public class Stateless {
    static void handle(long number) throws Exception {
        StringBuilder page = new StringBuilder();
        for (int i = 0; i < 300; i++) page.append("<li>").append(number + i).append("</li>");
        Service.sink = page.toString();
    }

    public static void main(String[] args) throws Exception {
        Service.run(2, Stateless::handle);
    }
}
