import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.SocketAddress;

/** A unit opens a connection to a Netty echo server on the loopback, and exchanges 200 messages of 4 KiB with it. */
public class NettyDriver {
    static final byte[] MESSAGE = new byte[4096];

    @ChannelHandler.Sharable
    static class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) { context.writeAndFlush(message); }
    }

    static class Client extends ChannelInboundHandlerAdapter {
        long received;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(context.alloc().directBuffer().writeBytes(MESSAGE));
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            received += ((ByteBuf) message).readableBytes();
            ((ByteBuf) message).release();
            if (received == 200L * MESSAGE.length) context.close();
            else if (received % MESSAGE.length == 0) channelActive(context);
        }
    }

    public static void main(String[] args) throws Exception {
        EventLoopGroup loop = new NioEventLoopGroup(1);
        SocketAddress server = new ServerBootstrap().group(loop).channel(NioServerSocketChannel.class)
            .childHandler(new Echo()).bind(InetAddress.getLoopbackAddress(), 0).sync().channel().localAddress();
        Units.serve(1, () -> {
            Channel channel = new Bootstrap().group(loop).channel(NioSocketChannel.class).handler(new Client())
                .connect(server).sync().channel();
            channel.closeFuture().sync();
        });
    }
}
